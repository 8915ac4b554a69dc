"""How long the arcade takes to draw a frame, over whole games that its experts play. Run it with no arguments.

Times are this thread's CPU time, and include making each sprite when it is first needed.
"""

import os
import tempfile
import time
from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np

import raingym_agents
from raingym.arcade import launch
from raingym.arcade.app import Arcade
from raingym.arcade.play.modes import MODES
from raingym.arcade.play.solo import Solo
from raingym.arcade.screens import match_screens
from raingym.arcade.screens.loading import Loading
from raingym.engine.scene import Scene
from raingym_cli import arcade_agents

FRAMES = 2000  # of each game, from its end, where it is busiest
BUDGET = 8  # ms
GAMES = ("Raindrop-v0", "Flood-v0", "FloodStorm-v0", "FloodNight-v0", "Boomshine-v0")


def played(env_id: str, agent_name: str = "expert", **keywords: Any) -> Iterator[np.ndarray]:
    agent = raingym_agents.make(agent_name, env_id, **keywords)
    env = gymnasium.make(env_id, obs_type=agent.obs_type, **keywords)
    (seen, _), state, ended = env.reset(seed=0), None, False
    while not ended:
        action, state = agent.predict(seen, state)
        yield from env.get_wrapper_attr("core").frames(action)
        seen, _, ended, _, _ = env.step(action)


def timed(arcade: Arcade) -> float:
    start = time.thread_time()
    arcade.draw()
    return 1000 * (time.thread_time() - start)


def game_times(arcade: Arcade, env_id: str, tables: Iterator[np.ndarray]) -> Iterator[float]:
    series = Solo(arcade, MODES[env_id])
    arcade.go_to(match_screens.Play(series))
    for table in list(tables)[-FRAMES:]:
        series.match.presenter.advance(Scene(table))
        yield timed(arcade)


def menu_times(arcade: Arcade) -> Iterator[float]:
    for _ in range(FRAMES):
        arcade.screen.tick()
        yield timed(arcade)


def finish_loading(arcade: Arcade) -> None:
    while isinstance(arcade.screen, Loading):
        arcade.screen.work.result()
        arcade.screen.tick()


def open_menu() -> Arcade:
    arcade = launch.play(arcade_agents.agents(), seed=0)
    finish_loading(arcade)
    return arcade


def main() -> None:
    arcade = open_menu()
    free_play = played("BoomshineClassic-v0", "random", clicks=None, frameskip=6)
    scenes = {
        "menu": menu_times(arcade),
        **{env_id: game_times(arcade, env_id, played(env_id)) for env_id in GAMES},
        "free play, 10 clicks a second": game_times(arcade, "BoomshineClassic-v0", free_play),
    }
    print(f"{'ms a frame':32}{'median':>8}{'99%':>8}{'worst':>8}  over {BUDGET} ms")
    for name, frames in scenes.items():
        times = np.array(list(frames))
        figures = "".join(f"{each:8.1f}" for each in np.percentile(times, (50, 99, 100)))
        print(f"{name:32}{figures}  frames {np.flatnonzero(times > BUDGET).tolist()} of {len(times):,}")
    arcade.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(RAINGYM_HOME=home, SDL_AUDIODRIVER="dummy")
        os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
        main()
