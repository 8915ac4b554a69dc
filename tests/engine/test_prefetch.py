"""Fetching records ahead of need, which a batch does only once it outgrows the CPU's cache."""

import gymnasium as gym
import numpy as np
import pytest

from raingym.engine.jit import memory
from raingym.engine.records import CACHE_LINE


def lines_of(slots, **settings):
    envs = gym.make_vec("Flood-v0", slots, **settings)
    envs.reset(seed=0)
    return memory.lines_to_prefetch(envs.core.batch.games)


def test_only_the_lines_that_the_episodes_use_are_fetched():
    more_puddles = len(lines_of(256, puddles=128)) - len(lines_of(256, puddles=64))
    assert more_puddles == pytest.approx(2 * 64 * 4 / CACHE_LINE, abs=2)  # x and y, which share their end lines
    assert len(lines_of(16)) == 0


@pytest.mark.parametrize("obs_type", ["vector", "entities", "tokens", "pixels"])
def test_a_large_batch_which_fetches_ahead_and_paints_in_parts_plays_as_a_small_one_does(obs_type):
    large, small = (gym.make_vec("Flood-v0", slots, obs_type=obs_type, frameskip=40) for slots in (256, 16))
    large.reset(seed=0), small.reset(seed=240)
    for actions in np.random.default_rng(0).integers(9, size=(10, 256)):
        for whole, part in zip(large.step(actions)[:4], small.step(actions[-16:])[:4], strict=True):
            assert np.array_equal(whole[-16:], part)
