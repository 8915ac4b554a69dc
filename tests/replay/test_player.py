"""The replay window, driven by key events."""

import numpy as np
import pygame
import pytest

import raingym
from raingym.envs.viewer import Viewer
from raingym.render.window import Pane
from raingym.replay import player


@pytest.fixture(scope="module")
def replay():
    return raingym.record(lambda _: 2, "Raindrop-v0", seeds=[0], duration=400, thrust=0.05)[0]


@pytest.fixture
def watch(monkeypatch):
    """Watch a replay, with a key going down at some of the window's frames. Return each table and caption shown."""

    def run(replay, keys, start=0):
        shown, show = [], Viewer.show

        def spy(viewer, table):
            if len(shown) in keys:
                pygame.event.post(pygame.event.Event(pygame.KEYDOWN, key=keys[len(shown)]))
            shown.append((table, viewer.caption))
            return show(viewer, table)

        monkeypatch.setattr(Viewer, "show", spy)
        monkeypatch.setattr(Pane, "wait", lambda pane: None)
        monkeypatch.setattr(player, "READY", 2)
        player.watch(replay, start)
        return shown

    return run


def frames_of(replay, shown):
    """Which of the replay's frames each table is, or None."""
    numbers = {table.tobytes(): frame for frame, table in enumerate(replay.tables())}
    return [numbers.get(table.tobytes()) for table, _ in shown]


def test_it_plays_pauses_steps_and_plays_on(replay, watch):
    keys = {2: pygame.K_SPACE, 4: pygame.K_RIGHT, 5: pygame.K_LEFT, 6: pygame.K_LEFT, 7: pygame.K_SPACE}
    shown = watch(replay, keys | {9: pygame.K_ESCAPE})
    assert frames_of(replay, shown) == [0, 1, 2, 2, 2, 3, 2, 1, 2, 3]
    assert shown[3][1].startswith("Paused")


def test_it_winds_and_waits_at_the_end(replay, watch):
    keys = {1: pygame.K_LEFT, 2: pygame.K_RIGHT, 3: pygame.K_RIGHT, 5: pygame.K_t, 6: pygame.K_r, 7: pygame.K_ESCAPE}
    shown = watch(replay, keys, start=4)
    assert frames_of(replay, shown) == [240, 241, 62, 243, 400, 400, 400, 1]
    assert shown[5][1].startswith("The end")


def test_taking_over_plays_on_from_there_with_the_keys_and_r_goes_back(replay, watch):
    keys = {1: pygame.K_t, 3: pygame.K_LEFT, 50: pygame.K_r, 52: pygame.K_ESCAPE}
    shown = watch(replay, keys, start=6)
    env = replay.resume(90, obs_type="entities")[0]
    for _ in range(10):
        observation, _, terminated, _, info = env.step(0)
    assert terminated
    assert frames_of(replay, shown[:4]) == [360, 361, 360, 360]
    assert np.array_equal(shown[50][0], observation)
    assert shown[50][1].startswith(f"You scored {info['score']}")
    assert frames_of(replay, shown[50:]) == [None, 361, 361]


def test_r_is_not_lost_when_it_comes_between_two_steps(replay, watch, monkeypatch):
    ask = Viewer.human_action

    def press_and_ask(*arguments, **keywords):
        pygame.event.post(pygame.event.Event(pygame.KEYDOWN, key=pygame.K_r))
        return ask(*arguments, **keywords)

    monkeypatch.setattr(Viewer, "human_action", press_and_ask)
    shown = watch(replay, {1: pygame.K_t, 5: pygame.K_ESCAPE})
    assert frames_of(replay, shown) == [0, 1, 0, 0, 1, 1]


def test_closing_the_window_while_playing_ends_it(replay, watch):
    assert len(watch(replay, {1: pygame.K_t, 6: pygame.K_ESCAPE})) == 8
