"""The part of `check_game` that plays the agents that a game declares, and measures its anchors."""

import warnings
from typing import Any

import numpy as np

from raingym.evaluation.protocol import LONGEST_EPISODE
from raingym.evaluation.report import Report
from raingym.evaluation.scoring import evaluate
from raingym.games.game import Game

TRIAL_EPISODES, TRIAL_STEPS = 4, 200
ROUNDING = 0.01  # of the distance between the anchors


def check_agents(game: Game) -> None:
    """ValueError if a declared agent cannot play. Anchors that no longer fit the rules get a warning."""
    for name in game.agents:
        _report(game, name, seeds=range(TRIAL_EPISODES), max_episode_steps=TRIAL_STEPS)
    if game.anchors is None:
        return
    cap, rng = LONGEST_EPISODE // game.settings["frameskip"].default, np.random.default_rng(0)
    at_random = evaluate(lambda many: rng.integers(len(game.actions), size=len(many)), game.id, batched=True)
    reports = [at_random, *([_report(game, "expert", max_episode_steps=cap)] if "expert" in game.agents else [])]
    for name, declared, report in zip(("random", "expert"), game.anchors, reports, strict=False):
        low, high = report.return_interval or (0, 0)
        if abs(declared - report.mean_return) > max(high - low, ROUNDING * (game.anchors[1] - game.anchors[0])):
            warnings.warn(
                f"The anchors of {game.id} give {name} play {declared:g}, and it scores {report.mean_return:g}. So its "
                f"normalised scores are wrong. Take the anchors from raingym_agents.measure_anchors({game.id!r})",
                stacklevel=3,
            )


def _report(game: Game, name: str, **keywords: Any) -> Report:
    try:
        return evaluate(game.load_agent(name), game.id, **keywords)
    except Exception as problem:  # it is the author's code
        raise ValueError(f"its agent {name} cannot play: {type(problem).__name__}: {problem}") from problem
