"""Play every id for a long time with bounds checking on, and stop at the first thing that is out of place.

    python tools/soak.py [MILLIONS_OF_FRAMES]

Each slot draws its settings from the ends of their ranges. An index out of bounds, or an object with no room in its
state or in the entity table, raises IndexError in compiled code. After every step, observations must lie in their
space, which rules out NaN. Every few steps, each field of every state must lie in its declared range.
"""

import os

os.environ["NUMBA_BOUNDSCHECK"] = "1"  # read when Numba is imported; such kernels are cached apart

import collections
import itertools
import sys
import time
from typing import Any

import gymnasium as gym
import numpy as np

import raingym
import raingym_agents
from raingym import games

SLOTS = 64
STEPS_A_ROUND = 400
STEPS_A_STATE_CHECK = 4
STYLES = ("random", "constant", "wall-hugging", "expert")  # the expert gets as far as the late levels
OBS_TYPES = ("vector", "entities", "pixels")


def extreme_settings(env_id: str, rng: np.random.Generator) -> dict[str, Any]:
    """Some settings, or all, at an end of their range. The rest keep their defaults."""
    offered, share = games.load(env_id).settings, rng.choice([0.2, 0.6, 1])
    chosen = {}
    for name, setting in offered.items():
        ends = [setting.decode(setting.dtype.type(end)) for end in (setting.low, setting.high)]
        ends += [None] * bool(setting.none_means)
        chosen[name] = ends[rng.integers(len(ends))] if rng.random() < share else setting.default
    for name, setting in offered.items():
        if setting.at_most:
            chosen[name] = min(chosen[name], chosen[setting.at_most])
    return chosen


def player(style: str, env_id: str, envs: Any, rng: np.random.Generator) -> Any:
    """A function from a batch's observations to its actions."""
    space = envs.action_space
    space.seed(int(rng.integers(2**32)))
    if style == "random":
        return lambda observations: space.sample()
    if style == "expert":
        agent, state = raingym_agents.make("expert", env_id), None

        def play(observations: np.ndarray) -> np.ndarray:
            nonlocal state
            actions, state = agent.predict(observations, state)
            return actions

        return play
    held = space.sample()
    if style == "constant":
        return lambda observations: held

    def hug(observations: np.ndarray) -> np.ndarray:
        """Hold full tilt long enough to reach a wall and press on it, then turn along it or cross to another."""
        turning = rng.random(SLOTS) < 0.02
        held[turning] = space.sample()[turning]
        return np.sign(held) if held.ndim > 1 else held

    return hug


def play_round(env_id: str, style: str, obs_type: str, continuous: bool, rng: np.random.Generator) -> tuple[int, int]:
    """Return the frames played and the episodes ended."""
    slots = SLOTS // 8 if style == "expert" else SLOTS
    size = int(rng.choice([16, 37, 84]))
    keywords = {"obs_type": obs_type, "continuous": continuous, "pixel_size": size, "grayscale": size == 37}
    envs: Any = gym.make_vec(env_id, slots, **keywords)
    for slot in range(slots):
        envs.configure(slot, **extreme_settings(env_id, rng))
    act, clocks = player(style, env_id, envs, rng), envs.core.batch.games["frame"]
    observations = envs.reset(seed=int(rng.integers(2**32)))[0]
    frames = episodes = 0
    for step in range(STEPS_A_ROUND):
        before = clocks.copy()
        observations, rewards, terminated, _, _ = envs.step(act(observations))
        frames += int(np.maximum(clocks - before, 0).sum())
        episodes += int(terminated.sum())
        space = envs.single_observation_space
        if not (inside := (observations >= space.low) & (observations <= space.high)).all():
            slot, *place = np.argwhere(~inside)[0]
            name, value = envs.observation_names[place[-1]], observations[(slot, *place)]
            raise SystemExit(f"{env_id}: {name} is {value}, with {envs.core.settings(slot)}")
        if not np.isfinite(rewards).all():
            raise SystemExit(f"{env_id}: a reward is not finite")
        if step % STEPS_A_STATE_CHECK == 0:
            raingym.State.from_bytes(envs.get_state().to_bytes())
    return frames, episodes


def soak(env_id: str, wanted: float) -> int:
    rng, frames, episodes = np.random.default_rng(0), collections.Counter[str](), 0
    action_types = (False, True) if games.load(env_id).axes else (False,)
    expert = raingym_agents.make("expert", env_id)
    rounds = [*itertools.product(STYLES[:-1], OBS_TYPES, action_types), ("expert", expert.obs_type, False)]
    while frames.total() < wanted:
        for style, obs_type, continuous in rounds:
            played, ended = play_round(env_id, style, obs_type, continuous, rng)
            frames[style] += played
            episodes += ended
    print(f"{env_id}: {frames.total():,} frames, {episodes:,} episodes; {dict(frames)}", flush=True)
    return frames.total()


if __name__ == "__main__":
    target = float(sys.argv[1] if len(sys.argv) > 1 else 100) * 1e6
    total = sum(soak(env_id, target / len(raingym.IDS)) for env_id in raingym.IDS)
    print(f"No fault in {total:,} frames, which took {time.process_time():.0f} s of CPU.")
