"""Watching an agent play, and taking over from it."""

import itertools
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import gymnasium

from raingym import games
from raingym.arcade.match import core_of, warm_up
from raingym.benchmark.players import Pilot, env_keywords
from raingym.checks import whole_number
from raingym.envs.core import Core
from raingym.render import window
from raingym.render.hands import SHIFT_KEYS

DECISION_FRAMES, END_FRAMES = 40, 90  # how long a choice in the shop, and the end of an episode, stay in view
AGENT_PLAYS, PERSON_PLAYS = "Hold Shift to take over", "You are playing"


class Watched(NamedTuple):
    score: int
    won: bool
    helped: bool  # a person took over for some of it


def watch(
    agent: Any, env_id: str, keywords: Mapping[str, Any], episodes: int | None = None, seed: int | None = None
) -> Iterator[Watched]:
    """Show episodes, and yield each as it ends, until there have been enough or the window is closed."""
    if "render_mode" in keywords:
        raise ValueError("Watching has a window of its own, so it takes no render_mode")
    count = itertools.count() if episodes is None else range(whole_number("episodes", episodes, 1))
    game = games.load(env_id)
    keywords = env_keywords(agent, game.id, keywords)
    with gymnasium.make(game.id, render_mode="human", **keywords) as env:
        window.start_display()
        core, player = core_of(env), Pilot(agent, env)
        _compile(agent, game.id, keywords)
        for episode in count:
            watched = _episode(env, player, seed if episode == 0 else None)
            if watched is None:
                return
            yield watched
            core.viewer.caption = f"{'Won with' if watched.won else 'Final score:'} {watched.score:,}"
            if not _linger(core, END_FRAMES):
                return


def _compile(agent: Any, env_id: str, keywords: Mapping[str, Any]) -> None:
    """Compile the game and the agent before there is a window for that to freeze."""
    warm_up(env_id, every_frame=True)
    with gymnasium.make(env_id, **keywords) as env:
        Pilot(agent, env).act(env.reset(seed=0)[0], first=True)


def _episode(env: gymnasium.Env, player: Pilot, seed: int | None) -> Watched | None:
    core, helped = core_of(env), False
    viewer = core.viewer
    viewer.caption = AGENT_PLAYS
    seen, _ = env.reset(seed=seed)
    for step in itertools.count():
        if viewer.awaits_decision(core.table(0)):
            _linger(core, DECISION_FRAMES)
        if not viewer.is_open:
            break
        action = player.act(seen, first=step == 0)
        if viewer.hands.down(SHIFT_KEYS):
            viewer.caption, helped = PERSON_PLAYS, True
            action = core.human_action()
        else:
            viewer.caption = AGENT_PLAYS
            viewer.hands.forget()
        seen, _, terminated, truncated, info = env.step(action)
        if viewer.is_open and (terminated or truncated):
            return Watched(info["score"], info["is_success"], helped)
    return None


def _linger(core: Core, frames: int) -> bool:
    table = core.table(0)
    return all(core.viewer.show(table) for _ in range(frames))
