"""`raingym play` and `raingym watch`, and recording."""

import multiprocessing.connection
import os
import subprocess
import sys
import types

import gymnasium
import pygame
import pytest

import raingym
from helpers.arcade_driver import AGENTS, Driver, post
from raingym.arcade import app
from raingym.games.raindrop import look, shop_picture
from raingym_cli import main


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
        (["play", "--versus", "expert"], "give its id too"),
        (["play", "Flood-v0", "--versus", "expret"], "Did you mean 'expert'"),
        (["play", "Flood-v0", "--versus", "runs/none"], "no model at"),
        (["play", "--baseline", "lab"], "give its id too"),
        (["play", "Flood-v0", "--baseline", "lab", "--seed", "0"], "takes no --seed"),
        (["play", "Flood-v0", "--baseline", "lab", "--set", "puddles=3"], "takes no --set"),
        (["play", "Flood-v0", "--baseline", "lab", "--episodes", "0"], "episodes must be"),
        (["play", "Flood-v0", "--episodes", "3"], "goes with --baseline"),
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
        driver.count_down()
        driver.send(pygame.KEYDOWN, key=pygame.K_LEFT)
        driver.wait(9)
        assert driver.screen == "Play"
        score = driver.match.core.standing(0).score
    (path,) = (tmp_path / "demos").iterdir()
    replay = raingym.Replay.load(path)
    replay.verify()
    assert (replay.id, replay.score, replay.player) == (env_id, score, "person")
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
        for place in (shop_picture.CARDS[0].centre, shop_picture.START.centre) * 3:  # meant for the game that has ended
            driver.click(place, quickly=True)
            driver.key(pygame.K_SPACE, quickly=True)
            driver.wait(10)
        assert (driver.scene.value(look.SHOP), driver.scene.one(look.FIRST_UPGRADE).vx) == (1, 0)
        driver.key(pygame.K_2)
        driver.wait()
        assert driver.scene.one(look.FIRST_UPGRADE + 1).vx == 1
        driver.key(pygame.K_RETURN)
        driver.play_on()
        assert driver.save.story.games == 0


def test_watch_prints_the_score_that_the_agent_gets_alone_and_leaves_no_process(monkeypatch, capsys, tmp_path):
    """The agent has a process of its own here, which learns of the variant and does not run the calling script."""
    raingym.register("Shower-v0", base="Raindrop-v0", duration=400, catcher_radius=100)
    env, agent = gymnasium.make("Shower-v0"), AGENTS.make("greedy", "Raindrop-v0")
    scores = []
    for seed in (2, None):
        (seen, info), ended = env.reset(seed=seed), False
        while not ended:
            seen, _, ended, _, info = env.step(agent.predict(seen)[0])
        scores.append(info["score"])
    (tmp_path / "script.py").write_text("raise SystemExit", encoding="utf-8")
    monkeypatch.setitem(sys.modules, "__main__", script := types.ModuleType("__main__"))
    script.__file__ = str(tmp_path / "script.py")
    advance, others = app.Arcade.advance, multiprocessing.active_children()
    monkeypatch.setattr(app.Arcade, "advance", lambda arcade, seconds: advance(arcade, 0.5))
    monkeypatch.setattr(app.Arcade, "draw", lambda arcade: None)
    monkeypatch.setattr(app, "FRAME_RATE", 200)
    with pytest.raises(SystemExit, match="0"):
        main(["watch", "Shower-v0", "--agent", "greedy", "--episodes", "2", "--seed", "2"])
    assert capsys.readouterr().out == "Episode 1: score {}\nEpisode 2: score {}\n".format(*scores)
    for child in set(multiprocessing.active_children()) - set(others):
        assert multiprocessing.connection.wait([child.sentinel], 30)
