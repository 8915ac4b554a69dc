"""The ways into the arcade, one for each command. Each refuses bad arguments before there is a window."""

import functools
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import gymnasium

from raingym.arcade.app import Arcade
from raingym.arcade.play.agent_process import Agents
from raingym.arcade.play.baseline import Baseline, unplayed_seeds
from raingym.arcade.play.match import warm_up
from raingym.arcade.play.modes import mode_of
from raingym.arcade.play.solo import open_solo
from raingym.arcade.play.versus import open_versus
from raingym.arcade.screens.playback import open_replay
from raingym.arcade.screens.watch import open_watch
from raingym.checks import counted, whole_number
from raingym.evaluation.protocol import TEST_SEEDS
from raingym.replay.folder import Folder
from raingym.replay.replay import Replay


def play(
    agents: Agents,
    env_id: str | None = None,
    settings: Mapping[str, Any] | None = None,
    *,
    versus: str | None = None,
    defaults: bool = False,
    record: Path | None = None,
    seed: int | None = None,
) -> Arcade:
    """Open the menu, or the introduction of one game, alone or `versus` an agent."""
    if env_id is None and settings:
        raise ValueError("Settings belong to one game, so give its id too: raingym play ID --set KEY=VALUE")
    if env_id is None and versus is not None:
        raise ValueError("An opponent plays one game, so give its id too: raingym play ID --versus AGENT")
    chosen = {} if env_id is None else _checked(env_id, settings or {})
    arcade = Arcade(agents, record=record, defaults=defaults, seed=_seed(seed), chosen=chosen)
    if env_id is None:
        arcade.open_menu()
    elif versus is None:
        open_solo(arcade, mode_of(env_id))
    else:
        open_versus(arcade, mode_of(env_id), versus)
    return arcade


def baseline(agents: Agents, env_id: str, folder: Path, episodes: int) -> Arcade:
    """Play those of the first test episodes that `folder` does not hold yet, and record them there."""
    mode, episodes = mode_of(env_id), whole_number("episodes", episodes, 1, len(TEST_SEEDS))
    records = Folder(folder)
    if not (seeds := unplayed_seeds(mode.env_id, episodes, records.path)):
        held = f"{counted(episodes, 'test episode')} of {mode.env_id}"
        raise ValueError(f"{folder} already holds {held}. Give each participant a folder of their own")
    arcade = Arcade(agents, has_menu=False)
    work = functools.partial(warm_up, mode.env_id, {})
    arcade.load(mode.label, work, lambda _: Baseline(arcade, mode, records, seeds, episodes).welcome())
    return arcade


def watch(
    agents: Agents, env_id: str, agent: str, settings: Mapping[str, Any], episodes: int | None, seed: int | None
) -> Arcade:
    """Show an agent's episodes, and print the score of each."""
    episodes = None if episodes is None else whole_number("episodes", episodes, 1)
    arcade = Arcade(agents, has_menu=False, seed=_seed(seed), chosen=_checked(env_id, settings))
    open_watch(arcade, mode_of(env_id), agent, episodes)
    return arcade


def replay(agents: Agents, read: Callable[[], Replay], start: float) -> Arcade:
    """Show the replay that `read` gives, from `start` seconds in."""
    arcade = Arcade(agents, has_menu=False)
    open_replay(arcade, read, start, arcade.quit)
    return arcade


def _seed(seed: int | None) -> int | None:
    return None if seed is None else whole_number("seed", seed, 0)


def _checked(env_id: str, settings: Mapping[str, Any]) -> dict[str, Mapping[str, Any]]:
    if "render_mode" in settings:
        raise ValueError("The arcade has a window of its own, so it takes no render_mode")
    mode = mode_of(env_id)
    gymnasium.make(mode.env_id, **settings).close()
    return {mode.name: settings}
