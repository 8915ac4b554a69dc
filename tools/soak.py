"""Play every id for a long time with bounds checking on, and stop at the first thing that is out of place.

    python tools/soak.py [MILLIONS_OF_FRAMES]

Each slot takes its settings from the ends of their ranges, and some draw them anew for each episode, with `randomize`
or `split`. Each round has its own kind of observation, palette, frame stack and so on, and some rounds with shared
spaces mix in a second id. An index out of bounds, or an object with no room in its state or in the entity table, raises
IndexError in compiled code. After every step, observations must lie in their space, which rules out NaN. Every few
steps, each field of every state, the drawn settings included, must lie in its declared range, and the simulator must
play the same step as the env.
"""

import os

os.environ["NUMBA_BOUNDSCHECK"] = "1"  # read when Numba is imported; such kernels are cached apart

import collections
import itertools
import sys
import time
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np

import raingym
import raingym_agents
from raingym import games
from raingym.envs.observations.dicts import for_each
from raingym.envs.observations.observer import OBS_TYPES

SLOTS = 64
STEPS_A_ROUND = 400
STEPS_A_STATE_CHECK = 4
STYLES = ("random", "constant", "wall-hugging", "expert")  # the expert gets as far as the late levels
VIEWS = {  # each round takes one value of each
    "shared_spaces": (False, True),
    "pixel_size": (16, 37, 84),
    "grayscale": (False, True),
    "channels_first": (False, True),
    "palette": ("default", "train", "held_out"),
    "max_tokens": (None, 1, 5, 200),
}
BATCHES = {"frame_stack": (1, 1, 3), "copy": (True, False), "autoreset_mode": ("NextStep", "SameStep")}  # likewise


def pick(options: Sequence[Any], rng: np.random.Generator) -> Any:
    return options[rng.integers(len(options))]


def ends_of(setting: Any) -> list[Any]:
    return [setting.decode(setting.dtype.type(end)) for end in (setting.low, setting.high)]


def extreme_settings(env_id: str, rng: np.random.Generator) -> dict[str, Any]:
    """Some settings, or all, at an end of their range. The rest keep their defaults."""
    offered, share = games.load(env_id).settings, rng.choice([0.2, 0.6, 1])
    chosen = {}
    for name, setting in offered.items():
        ends = ends_of(setting) + [None] * bool(setting.none_means)
        chosen[name] = pick(ends, rng) if rng.random() < share else setting.default
    for name, setting in offered.items():
        if setting.at_most:
            chosen[name] = min(chosen[name], chosen[setting.at_most])
    return chosen


def with_draws(env_id: str, chosen: dict[str, Any], rng: np.random.Generator) -> dict[str, Any]:
    """The same settings, but perhaps with a split, and with some of them drawn from their whole range."""
    game, share = games.load(env_id), rng.choice([0, 0.3, 1])
    split = pick([None, None, "train", "held_out"], rng) if game.splits else None
    ordered = {each for name, setting in game.settings.items() if setting.at_most for each in (name, setting.at_most)}
    if split:  # of two settings that must stay in order, a split may draw one and count on the other's default
        chosen = {name: value for name, value in chosen.items() if name not in {*game.splits, *ordered}}
    numbers = [name for name in chosen if name not in ordered and game.settings[name].dtype.kind != "b"]
    randomize = {name: ends_of(game.settings[name]) for name in numbers if rng.random() < share}
    fixed = {name: value for name, value in chosen.items() if name not in randomize}
    return {**fixed, "randomize": randomize, "split": split}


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
            actions, state = agent.predict(observations, state, episode_start=envs.core.batch.games["frame"] == 0)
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


def check_observations(envs: Any, observations: Any, where: str) -> None:
    def check(frames: np.ndarray, space: Any, names: Sequence[str], seen: Any) -> None:
        if not (inside := (frames >= space.low) & (frames <= space.high)).all():
            slot, *place = np.argwhere(~inside)[0]
            name, value = names[place[seen.named_axis]], frames[(slot, *place)]
            raise SystemExit(f"{where}: {name} is {value} in slot {slot}, with {envs.episode_settings([slot])}")

    for_each(check, observations, envs.single_observation_space, envs.observation_names, envs.core.observer.types)


def simulated_rewards(simulator: raingym.Simulator, state: raingym.State, actions: np.ndarray) -> np.ndarray:
    """Those of one step. On the way, the state goes through a file, and a copy with another future plays on."""
    rows, _, rewards, _ = simulator.step(simulator.pack(raingym.State.from_bytes(state.to_bytes())), actions)
    simulator.rollout(simulator.reseed(rows, np.arange(len(rows))), np.stack([actions] * 2, axis=1))
    return rewards


def play_round(env_id: str, style: str, obs_type: Any, continuous: bool, rng: np.random.Generator) -> tuple[int, int]:
    """Return the frames that the env played, and the episodes ended."""
    slots = SLOTS // 8 if style == "expert" else SLOTS
    view, batching = ({name: pick(each[name], rng) for name in each if style != "expert"} for each in (VIEWS, BATCHES))
    view |= {"obs_type": obs_type, "continuous": continuous}
    ids = list(dict.fromkeys([env_id, pick(raingym.IDS, rng) if view.get("shared_spaces") else env_id]))
    if len(ids) > 1 and rng.random() < 0.5:
        envs: Any = raingym.make_mixed(dict.fromkeys(ids, slots // 2), **view, **batching)
    else:
        envs, ids = gym.make_vec(env_id, slots, **view, **batching), [env_id]
    spans, where = np.split(np.arange(slots), len(ids)), f"{' and '.join(ids)}, with {view | batching}"
    for each, span in zip(ids, spans, strict=True):
        for slot in span:
            envs.configure(slot, **with_draws(each, extreme_settings(each, rng), rng))
    simulators, act = [raingym.Simulator(each, **view) for each in ids], player(style, env_id, envs, rng)
    clocks = [envs.core.locate(span[0])[0].batch.games["frame"] for span in spans]
    observations = envs.reset(seed=int(rng.integers(2**32)))[0]
    frames = episodes = 0
    for step in range(STEPS_A_ROUND):
        before, actions = np.concatenate(clocks), act(observations)
        checked = [] if step % STEPS_A_STATE_CHECK else zip(simulators, spans, strict=True)
        due = [simulated_rewards(simulator, envs.get_state(span), actions[span]) for simulator, span in checked]
        observations, rewards, terminated, _, _ = envs.step(actions)
        frames += int(np.maximum(np.concatenate(clocks) - before, 0).sum())
        episodes += int(terminated.sum())
        check_observations(envs, observations, where)
        if not np.isfinite(rewards).all():
            raise SystemExit(f"{where}: a reward is not finite")
        if due and not np.array_equal(np.concatenate(due), rewards):
            raise SystemExit(f"{where}: the simulator's rewards are not the env's")
    return frames, episodes


def soak(env_id: str, wanted: float) -> int:
    rng, frames, episodes = np.random.default_rng(0), collections.Counter[str](), 0
    action_types = (False, True) if games.load(env_id).axes else (False,)
    expert = raingym_agents.make("expert", env_id)
    obs_types = [*OBS_TYPES, ("vector", "tokens", "segmentation")]
    rounds = [*itertools.product(STYLES[:-1], obs_types, action_types), ("expert", expert.obs_type, False)]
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
