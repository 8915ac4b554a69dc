"""Check that the C ports are our games: agents that know only raingym's observations must score the same on them.

The ports draw other random numbers, so this compares mean scores. It fails if two differ by over 3 standard errors.
"""

import argparse
import itertools
import sys
from typing import Any

import gymnasium
import numpy as np

import raingym_agents
from raingym_cli.speed.c_ports import BUILDS, PORTS, Port

AGENTS, FRAMESKIP, MOST_ERRORS = ("greedy", "ppo"), 4, 3


def scores_of(agent: Any, envs: Any) -> np.ndarray:
    """The score of each slot's first episode."""
    observations = envs.reset(seed=1)[0]
    scores, playing = np.zeros(len(observations)), np.ones(len(observations), bool)
    while playing.any():
        actions = np.ascontiguousarray(agent.predict(observations, deterministic=True)[0], np.int64)
        observations, rewards, ended = envs.step(actions)[:3]
        scores += rewards * playing
        playing &= ~ended
    return scores


def errors_apart(ours: np.ndarray, theirs: np.ndarray) -> float:
    return abs(ours.mean() - theirs.mean()) / np.sqrt(ours.var(ddof=1) / len(ours) + theirs.var(ddof=1) / len(theirs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=1000, help="For each score.")
    episodes, gaps = parser.parse_args().episodes, []
    for env_id, name in itertools.product(PORTS, AGENTS):
        agent = raingym_agents.make(name, env_id)
        ours = scores_of(agent, gymnasium.make_vec(env_id, episodes, frameskip=FRAMESKIP))
        for flags in BUILDS:
            theirs = scores_of(agent, Port(env_id, flags, episodes, FRAMESKIP))
            gaps.append(errors_apart(ours, theirs))
            print(
                f"{env_id} {name}: {ours.mean():.1f}, in C {theirs.mean():.1f}, {gaps[-1]:.1f} errors apart ({flags})"
            )
    if max(gaps) > MOST_ERRORS:
        sys.exit("A port does not play as its game does")


if __name__ == "__main__":
    main()
