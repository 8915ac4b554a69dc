"""Work that research does around the plain step: level replay, curricula, mixed batches, masks and labelling."""

import itertools
from collections.abc import Iterator
from functools import partial
from typing import Any

import gymnasium
import numpy as np

import raingym
import raingym_agents
from raingym.envs.vector import VectorEnv
from raingym_cli.speed.timing import WARM_FRAMES, Comparison, Work, batch, mid_play, random_actions, stepping

RAIN, FLOOD, STORM = "Raindrop-v0", "Flood-v0", "FloodStorm-v0"
NIGHTS = {"RaindropNight-v0": RAIN, "FloodNight-v0": FLOOD}
LEVELS = 4096  # the episode seeds that level replay chooses among
LABELLED_SLOTS, LABELLED_STEPS = 16, 128
MIXED_ACTIONS = 16  # batches of legal actions, which a mixed env plays in turn

_in_place = partial(batch, frameskip=1, copy=False)


def comparisons() -> Iterator[Comparison]:
    replay, plain = partial(_replaying_levels, FLOOD, 1024), partial(batch, FLOOD, 1024)
    yield Comparison(FLOOD, "level replay, 1,024 slots", replay, "the plain step", plain)
    large, small = (partial(_configuring, slots) for slots in (4096, 64))
    yield Comparison(RAIN, "configure one slot's randomize, 4,096 slots", large, "64 slots", small, "calls")
    for night, day in NIGHTS.items():
        yield Comparison(night, "4,096 slots", partial(_in_place, night, 4096), day, partial(_in_place, day, 4096))
    for env_id in (RAIN, FLOOD):
        tokens = partial(_in_place, env_id, 1024, obs_type="tokens", max_tokens=16)
        yield Comparison(env_id, "16 tokens, 1,024 slots", tokens)
    yield Comparison(FLOOD, "the expert on a learner's states", partial(_labelling, FLOOD), unit="labels")
    yield Comparison(STORM, "4,096 slots", partial(_in_place, STORM, 4096))
    for obs_type, slots in (("vector", 1024), ("tokens", 1024), ("tokens", 64)):
        mixed, apart = (partial(_core_suite, slots, each, obs_type=obs_type, max_tokens=16) for each in (True, False))
        yield Comparison(FLOOD, f"mixed with the rest of core, {obs_type}, {slots:,} slots each", mixed, "apart", apart)
    for env_id in (RAIN, FLOOD):
        masks, pixels = (partial(batch, env_id, 256, obs_type=each) for each in ("segmentation", "pixels"))
        yield Comparison(env_id, "segmentation, 256 slots", masks, "pixels", pixels)


def _core_suite(slots: int, is_mixed: bool, **keywords: Any) -> Work:
    """The suite's ids with shared spaces: in one env, or in an env each. Either way they play the same games."""
    ids, keywords = raingym.SUITES["core"], keywords | {"shared_spaces": True}
    batches: list[Any] = (
        [raingym.make_mixed(dict.fromkeys(ids, slots), **keywords)]
        if is_mixed
        else [gymnasium.make_vec(env_id, slots, **keywords) for env_id in ids]
    )
    for number, envs in enumerate(batches):
        envs.reset(seed=number * slots)
    masks = np.concatenate([envs.action_masks() for envs in batches])
    rng = np.random.default_rng(0)
    legal = [(rng.random(masks.shape, np.float32) * masks).argmax(axis=1) for _ in range(MIXED_ACTIONS)]
    actions = itertools.cycle([np.split(each, len(batches)) for each in legal])
    work = stepping(lambda parts: [*map(VectorEnv.step, batches, parts)], actions, len(masks))
    work(WARM_FRAMES // 4)
    return work


def _replaying_levels(env_id: str, slots: int) -> Work:
    """The caller resets each slot that ends, to an episode seed of its own choice."""
    envs: Any = gymnasium.make_vec(env_id, slots, autoreset_mode="Disabled")
    envs.reset(seed=0)
    envs.set_state(mid_play(env_id, slots, {}))
    levels = random_actions(gymnasium.spaces.Discrete(LEVELS), slots)

    def step(actions: np.ndarray) -> Any:
        observations, _, terminated, truncated, _ = envs.step(actions)
        if (ended := terminated | truncated).any():
            observations, _ = envs.reset(options={"reset_mask": ended, "episode_seed": next(levels)})
        return observations

    return stepping(step, random_actions(envs.single_action_space, slots), slots)


def _configuring(slots: int) -> Work:
    """A curriculum gives one slot after another a new range of its own."""
    envs: Any = gymnasium.make_vec(RAIN, slots, randomize={"thrust": (0.4, 0.6)})
    envs.reset(seed=0)
    highs = itertools.cycle(np.random.default_rng(0).uniform(0.5, 1, 10_007).tolist())
    changes = zip(itertools.cycle(range(slots)), highs)
    return stepping(lambda each: envs.configure(indices=each[0], randomize={"thrust": (0.4, each[1])}), changes, 1)


def _labelling(env_id: str) -> Work:
    """As in DAgger, the expert is asked about states that the shipped `ppo` has reached, where no plan of its fits."""
    learner, expert = (raingym_agents.make(name, env_id) for name in ("ppo", "expert"))
    envs: Any = gymnasium.make_vec(env_id, LABELLED_SLOTS, autoreset_mode="SameStep")
    sim, observations, tables = raingym.Simulator(env_id, obs_type=expert.obs_type), envs.reset(seed=0)[0], []
    for _ in range(LABELLED_STEPS):
        observations = envs.step(learner.predict(observations, deterministic=True)[0])[0]
        tables.append(sim.observe(sim.pack(envs.get_state())))
    work = stepping(expert.predict, itertools.cycle(tables), LABELLED_SLOTS)
    work(1)  # compiles
    return work
