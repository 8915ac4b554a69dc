"""Human mode: the window, and `human_action()`."""

import pickle
import sys
import time
import warnings

import gymnasium
import numpy as np
import pygame
import pytest

from helpers.arcade_driver import post
from raingym.engine.scene import Scene
from raingym.games.flood import look as flood
from raingym.games.raindrop import shop_picture
from raingym.render import window

wait = window.Pane.wait


@pytest.fixture
def make(monkeypatch):
    monkeypatch.setattr(window.Pane, "wait", lambda pane: None)
    made = []

    def make(env_id, options=None, **keywords):
        made.append(gymnasium.make(env_id, render_mode="human", **keywords).unwrapped)
        made[-1].reset(seed=0, options=options)
        return made[-1]

    yield make
    for env in made:
        env.close()


def shown():
    return pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1)


def picture(env):
    return env.core.viewer.picture(env.core.table(0))


def test_the_window_shows_the_picture_and_with_no_input_the_action_is_valid(make, env_id):
    env = make(env_id)
    env.step(env.human_action())
    assert (shown() == picture(env)).all()
    assert pygame.mixer.get_init() is None


def test_frames_are_due_sixty_times_a_second(make, monkeypatch):
    now = [100.0]
    monkeypatch.setattr(window.Pane, "wait", wait)
    monkeypatch.setattr(time, "perf_counter", lambda: now[0])
    monkeypatch.setattr(time, "sleep", lambda seconds: now.__setitem__(0, now[0] + seconds))
    env = make("Raindrop-v0")
    for _ in range(15):
        now[0] += 0.01  # the agent thinks
        env.step(1)
    assert now[0] == pytest.approx(101)


def test_once_the_window_is_closed_the_env_plays_on_unseen(make):
    env = make("Raindrop-v0")
    post(pygame.KEYDOWN, key=pygame.K_LEFT)
    post(pygame.QUIT)
    env.step(1)
    env.reset()
    assert env.human_action() == 1
    assert not pygame.display.get_init()


def test_several_envs_share_the_window_and_closing_one_leaves_the_others(make):
    one, other = make("Raindrop-v0"), make("Flood-v0")
    one.step(1)
    other.step(0)
    assert (shown() == np.hstack([picture(one), picture(other)])).all()
    one.close()
    other.step(0)
    assert (shown()[:, 320:960] == picture(other)).all()
    other.close()
    assert not pygame.display.get_init()


def test_the_window_outlives_another_librarys_quit_and_a_copy_opens_its_own(make):
    env = make("Raindrop-v0")
    pygame.quit()
    env.step(1)
    assert (shown() == picture(env)).all()
    with pickle.loads(pickle.dumps(env)) as twin:
        twin.step(1)
        assert (shown()[:, 640:] == picture(twin)).all()


def test_with_no_display_the_error_says_what_to_do(make, monkeypatch):
    pygame.display.quit()
    monkeypatch.setenv("SDL_VIDEODRIVER", "none-such")
    with pytest.raises(OSError, match=r"no display.*rgb_array"):
        make("Raindrop-v0")


@pytest.mark.parametrize(("continuous", "left", "coast", "right"), [(False, 0, 1, 2), (True, [-1], [0], [1])])
def test_arrow_keys_steer_raindrop_and_a_quick_tap_counts_once(make, continuous, left, coast, right):
    env = make("Raindrop-v0", continuous=continuous)
    post(pygame.KEYDOWN, key=pygame.K_LEFT)
    assert [env.human_action(), env.human_action()] == [left, left]
    post(pygame.KEYUP, key=pygame.K_LEFT)
    post(pygame.KEYDOWN, key=pygame.K_RIGHT)
    post(pygame.KEYUP, key=pygame.K_RIGHT)
    assert [env.human_action(), env.human_action()] == [right, coast]


@pytest.mark.parametrize("letters", ["wasd", "zqsd", "\u0446\u0444\u044b\u0432", ",aoe"])
def test_the_keys_in_the_places_of_w_a_s_and_d_steer_in_any_layout(make, letters):
    env, names = make("Flood-v0"), []
    for letter, place in zip(letters, (pygame.KSCAN_W, pygame.KSCAN_A, pygame.KSCAN_S, pygame.KSCAN_D), strict=True):
        post(pygame.KEYDOWN, key=ord(letter), scancode=place)
        names.append(env.action_names[env.human_action()])
        post(pygame.KEYUP, key=ord(letter), scancode=place)
    assert names == ["up", "left", "down", "right"]


def test_a_person_who_takes_over_is_not_sent_to_where_the_mouse_was_left(make):
    env = make("Flood-v0")
    post(pygame.MOUSEMOTION, pos=(600, 320))
    env.step(0)
    env.step(0)
    assert env.action_names[env.human_action()] == "stay"
    post(pygame.MOUSEMOTION, pos=(601, 320))
    assert env.action_names[env.human_action()] == "right"


def test_f11_fills_the_screen(make):
    env = make("Raindrop-v0")
    post(pygame.KEYDOWN, key=pygame.K_F11)
    env.step(1)
    assert shown().shape[1::-1] == pygame.display.get_desktop_sizes()[0]


def test_the_shop_waits_for_a_choice_that_can_be_made(make, monkeypatch):
    env = make("RaindropStory-v0", {"in_shop": True, "money": 10}, price=10)
    post(pygame.MOUSEBUTTONDOWN, pos=shop_picture.CARDS[2].centre, button=1)
    action = env.human_action()
    assert env.action_names[action] == "buy_rod"
    env.step(action)
    keys = [pygame.K_1, pygame.K_LEFT, pygame.K_RETURN]  # too dear, then no choice at all, and then the next game
    monkeypatch.setattr(window, "is_seen", lambda: True)
    monkeypatch.setattr(window.Pane, "wait", lambda pane: post(pygame.KEYDOWN, key=keys.pop(0)))
    assert env.action_names[env.human_action()] == "coast"
    assert not keys


@pytest.mark.parametrize(("continuous", "within"), [(True, 0.01), (False, 15)])
def test_the_flood_player_goes_to_the_mouse_and_stays_there(make, continuous, within):
    env = make("Flood-v0", continuous=continuous, puddles=1)
    post(pygame.MOUSEMOTION, pos=(400, 283))
    for _ in range(8):
        env.step(env.human_action())
    player = Scene(env.core.table(0)).one(flood.PLAYER)
    assert player[1:5] == pytest.approx((400, 283, 0, 0), abs=within)


def test_a_boomshine_click_is_its_cell_and_happens_once(make):
    env = make("BoomshineClassic-v0")
    post(pygame.MOUSEBUTTONDOWN, pos=(130, 601), button=1)
    assert [env.action_names[env.human_action()] for _ in range(2)] == ["click_15_3", "wait"]


def test_a_click_during_a_fast_forward_is_not_spent_on_the_next_level(make):
    env = make("Boomshine-v0")
    post(pygame.MOUSEBUTTONDOWN, pos=(130, 601), button=1)
    env.step(1)
    assert env.human_action() == 0


@pytest.mark.parametrize(
    ("env_id", "keys", "names"),
    [
        ("Raindrop-v0", [pygame.K_RIGHT], ["coast", "right"]),
        ("RaindropStory-v0", [pygame.K_a], ["coast", "left"]),
        ("FloodStorm-v0", [pygame.K_UP, pygame.K_LEFT], ["stay", "up", "up_left"]),
    ],
)
def test_gymnasiums_play_works_for_the_keyboard_games(env_id, keys, names, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)  # or importing `play` would switch it to Tk for other tests
    with warnings.catch_warnings(action="ignore"):
        from gymnasium.utils.play import play
    env, taken = gymnasium.make(env_id, render_mode="rgb_array"), []

    def answer(before, after, action, *_):
        taken.append(env.unwrapped.action_names[action])
        if len(taken) <= len(keys):
            post(pygame.KEYDOWN, key=keys[len(taken) - 1])
        else:
            post(pygame.QUIT)

    play(env, fps=1000, callback=answer)
    assert taken == names


def test_boomshine_says_that_it_has_no_keys():
    with pytest.raises(ValueError, match="played with the mouse"):
        gymnasium.make("Boomshine-v0").unwrapped.get_keys_to_action()
