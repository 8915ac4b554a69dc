"""`raingym play` and `raingym watch`, and recording."""

import os
import subprocess
import sys

import gymnasium
import pygame
import pytest

import raingym
from arcade_driver import Driver, make_catcher, post
from raingym.arcade import app, watch
from raingym.games.raindrop import look
from raingym.render import window
from raingym_cli import main


@pytest.fixture(autouse=True)
def unhurried(monkeypatch):
    monkeypatch.setattr(window.Pane, "wait", lambda pane: None)
    monkeypatch.setattr(watch, "END_FRAMES", 1)


def test_play_runs_a_game_with_its_settings_until_the_window_closes(monkeypatch):
    screens, draw = [], app.Arcade.draw

    def draw_and_answer(arcade):
        draw(arcade)
        screens.append(type(arcade.screen).__name__)
        if screens[-1] == "Intro":
            post(pygame.KEYDOWN, key=pygame.K_SPACE)
        elif screens[-1] == "Result" or len(screens) > 10_000:
            post(pygame.QUIT)

    monkeypatch.setattr(app.Arcade, "draw", draw_and_answer)
    with pytest.raises(SystemExit, match="0"):
        main(["play", "Raindrop-v0", "--set", "duration=10"])
    assert screens[-1] == "Result"
    assert not pygame.display.get_init()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["play", "Flod-v0"], "Did you mean 'Flood-v0'"),
        (["play", "Flood-v0", "--set", "pudles=3"], "Did you mean 'puddles'"),
        (["play", "Flood-v0", "--set", "puddles=0"], "puddles must be"),
        (["play", "--set", "lives=3"], "give its id too"),
        (["play", "--seed", "-1"], "seed must be"),
        (["watch", "Flood-v0", "--agent", "expret"], "Did you mean 'expert'"),
        (["watch", "Raindrop-v0", "--episodes", "0"], "episodes must be"),
        (["watch", "Raindrop-v0", "--set", "render_mode=human"], "takes no render_mode"),
    ],
)
def test_a_mistake_is_one_line_and_opens_no_window(arguments, message, capsys):
    with pytest.raises(SystemExit, match="1"):
        main(arguments)
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert pygame.display.get_surface() is None


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere there is always a display")
@pytest.mark.parametrize("arguments", [["play"], ["watch", "Raindrop-v0"]])
def test_with_no_display_the_command_says_so_and_what_to_do(arguments):
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR", "SDL_VIDEODRIVER")
    environment = {name: value for name, value in os.environ.items() if name not in hidden}
    command = [sys.executable, "-m", "raingym_cli", *arguments]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)
    assert result.returncode == 1
    assert "no display" in result.stderr
    assert "xvfb-run" in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize("defaults", [False, True])
def test_a_recorded_game_verifies_and_at_the_defaults_matches_the_benchmark(env_id, defaults, tmp_path):
    with Driver(env_id, defaults=defaults, record=tmp_path / "demos") as driver:
        driver.key(pygame.K_SPACE)
        driver.click((320, 320))
        driver.send(pygame.KEYDOWN, key=pygame.K_LEFT)
        driver.wait(9)
        assert driver.screen == "Play"
        score = driver.arcade.match.core.batch.games["score"].item()
    (path,) = (tmp_path / "demos").iterdir()
    replay = raingym.Replay.load(path)
    replay.verify()
    assert (replay.id, replay.score) == (env_id, score)
    standard = gymnasium.make(env_id).unwrapped.settings
    assert all(standard[name] == value for name, value in replay.settings.items()) == defaults
    assert not (defaults and replay.continuous)


def test_at_the_defaults_every_skipped_frame_is_shown():
    with Driver("Raindrop-v0", defaults=True) as driver:
        driver.key(pygame.K_SPACE)
        for shown in range(1, 10):
            driver.wait()
            assert driver.scene.value(look.CLOCK) == 7200 - shown
        assert driver.frame == 12


def test_at_the_defaults_the_story_has_its_shop_inside_and_leaves_the_save_alone():
    with Driver("RaindropStory-v0", {"games": 2, "price": 1, "catcher_radius": 100}, defaults=True) as driver:
        driver.key(pygame.K_SPACE)
        while not driver.scene.value(look.SHOP):
            driver.wait()
        driver.wait(30)
        driver.key(pygame.K_2)
        driver.wait()
        assert driver.scene.one(look.FIRST_UPGRADE + 1).vx == 1
        driver.key(pygame.K_RETURN)
        driver.play_on()
        assert driver.arcade.save.story.games == 0


def test_watch_shows_every_frame_of_the_episode_that_the_agent_would_play(monkeypatch, capsys):
    settings = {"duration": 300}
    env, agent = gymnasium.make("Raindrop-v0", **settings), make_catcher("Raindrop-v0")
    (seen, info), ended = env.reset(seed=2), False
    while not ended:
        seen, _, ended, _, info = env.step(agent.predict(seen)[0])
    flips = []
    monkeypatch.setattr(pygame.display, "flip", lambda: flips.append(1))
    with pytest.raises(SystemExit, match="0"):
        main(["watch", "Raindrop-v0", "--episodes", "1", "--seed", "2", "--set", "duration=300"])
    assert capsys.readouterr().out == f"Episode 1: score {info['score']}\n"
    assert len(flips) == 1 + 300 + watch.END_FRAMES


def test_in_watch_the_person_plays_while_shift_is_held(monkeypatch):
    actions, step = [], raingym.envs.env.Env.step
    script = {
        2: (pygame.KEYDOWN, pygame.K_LEFT),
        4: (pygame.KEYDOWN, pygame.K_LSHIFT),
        7: (pygame.KEYUP, pygame.K_LSHIFT),
    }

    def note_and_step(env, action):
        actions.append(int(action))
        if len(actions) in script:
            post(script[len(actions)][0], key=script[len(actions)][1])
        return step(env, action)

    monkeypatch.setattr(raingym.envs.env.Env, "step", note_and_step)
    (episode,) = watch.watch(lambda seen: 2, "Raindrop-v0", {"duration": 40}, episodes=1)
    assert actions == [2] * 4 + [0] * 3 + [2] * 3
    assert episode.helped


def test_watch_stops_when_the_window_is_closed():
    def close_the_window(seen):
        post(pygame.QUIT)
        return 1

    assert list(watch.watch(close_the_window, "Raindrop-v0", {})) == []
