"""Segmentation against the pixels and the entity table, and tuples of types against each type alone."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import raingym
from helpers.envs import LONG_STEPS, MODES, assert_same, play, random_actions
from raingym import games
from raingym.envs.observations.dicts import rows_of
from raingym.envs.observations.observer import OBS_TYPES
from raingym.render.look import BAR, DIAMOND, DISC

TRUTH = ("segmentation", "pixels", "entities")


def scenes(env_id, **keywords):
    for seen, *_ in play(gym.make_vec(env_id, 2, obs_type=TRUTH, frameskip=30, **keywords), 24)[::6]:
        yield from (rows_of(seen, slot) for slot in range(2))


def depths_inside(table, look, size):
    """Each painted row, in the order of painting, and how far inside its shape the centre of each pixel is."""
    y, x = np.mgrid[:size, :size] + 0.5
    rows = [(n, look.kinds[int(row[0])], row[[1, 2, 5]] * size / 640) for n, row in enumerate(table) if row[0]]
    for n, kind, (at_x, at_y, extent) in sorted(rows, key=lambda each: each[1].shape == BAR):
        dx, dy, radius = abs(x - at_x), abs(y - at_y), max(extent, kind.smallest)
        if kind.shape == BAR and extent:
            yield n, np.minimum(extent / 2 - abs(x - at_x - extent / 2), 8 * size / 640 - dy), True
        elif kind.is_thing:
            away = {DISC: np.hypot(dx, dy), DIAMOND: dx + dy}.get(kind.shape, np.maximum(dx, dy))
            yield n, radius - away, kind.shape not in (DISC, DIAMOND)


@pytest.mark.parametrize("size", [21, 84])
def test_each_pixel_has_the_last_entity_that_holds_its_centre(env_id, size):
    look = games.load(env_id).look
    for seen in scenes(env_id, pixel_size=size):
        (kinds, instances), table = seen["segmentation"].transpose(2, 0, 1), seen["entities"]
        wanted, is_clear = np.zeros((size, size), int), np.ones((size, size), bool)
        for row, depth, has_corners in depths_inside(table, look, size):
            wanted[depth > 0] = row + 1
            is_clear = (is_clear & (depth < -1e-3)) | (depth > (0.21 if has_corners else 1e-3))
        assert is_clear.mean() > 0.85
        assert np.array_equal(instances[is_clear], wanted[is_clear])
        assert np.array_equal(kinds, np.where(instances, table[instances.astype(int) - 1, 0], 0))
        is_background = (seen["pixels"] == look.background).all(axis=2)
        assert not (is_background & (kinds > 0)).any()
        for number, kind in look.kinds.items():
            if kind.opacity == 1:
                assert (kinds[(seen["pixels"] == kind.colour).all(axis=2)] == number).all() or not kind.is_thing


def test_late_rows_share_the_last_instance():
    env = gym.make("BoomshineClassic-v0", obs_type=TRUTH, clicks=None, bubbles=64, frameskip=1, continuous=True)
    env.reset(seed=0, options={"bubbles": [[630, 630, 0, 0]] * 64})
    for step in range(200):
        seen = env.step([-0.9 + step / 200, -0.5, 1])[0]
    assert np.count_nonzero(seen["entities"][:, 0]) > 256
    kinds, instances = seen["segmentation"].transpose(2, 0, 1)
    assert instances.max() == 255
    assert np.array_equal(kinds > 0, instances > 0)


def test_channels_first_moves_the_two_channels():
    last, first = (next(scenes("FloodStorm-v0", channels_first=flag))["segmentation"] for flag in (False, True))
    assert_same(first, last.transpose(2, 0, 1))


@pytest.mark.parametrize("frame_stack", [1, 3])
@pytest.mark.parametrize("mode", MODES[:2])
def test_a_tuple_gives_what_each_type_gives_alone(mode, frame_stack):
    keywords = {"autoreset_mode": mode, "frame_stack": frame_stack, "pixel_size": 16, "frameskip": LONG_STEPS}
    together = play(gym.make_vec("FloodNight-v0", 3, obs_type=list(OBS_TYPES), **keywords), 12)
    assert any(step[2].any() for step in together[1:])
    for name in OBS_TYPES:
        alone = play(gym.make_vec("FloodNight-v0", 3, obs_type=name, **keywords), 12)
        for (seen, *_, info), (wanted, *_, wanted_info) in zip(together, alone, strict=True):
            assert_same(seen[name], wanted)
            for slot in np.flatnonzero(info.get("_final_obs", [])):
                assert_same(info["final_obs"][slot][name], wanted_info["final_obs"][slot])


@pytest.mark.parametrize("shared_spaces", [False, True])
def test_a_single_env_of_several_types_passes_gymnasiums_checks(shared_spaces):
    env = gym.make("RaindropStory-v0", obs_type=OBS_TYPES, pixel_size=16, shared_spaces=shared_spaces).unwrapped
    check_env(env, skip_render_check=True)
    assert env.observation_names["segmentation"] == ("kind", "instance")


@pytest.mark.parametrize("obs_type", [(), ("pixels", "pixels"), ("pixels", "entity"), [("pixels",)], {"pixels"}])
def test_bad_tuples(obs_type):
    with pytest.raises(ValueError, match="obs_type"):
        gym.make("Flood-v0", obs_type=obs_type)


@pytest.mark.parametrize("continuous", [False, True])
def test_the_simulator_takes_tuples_and_shared_spaces(continuous):
    keywords = {"obs_type": OBS_TYPES, "pixel_size": 16, "shared_spaces": True, "continuous": continuous}
    envs, sim = gym.make_vec("RaindropStory-v0", 3, **keywords), raingym.Simulator("RaindropStory-v0", **keywords)
    first, seen = sim.reset([4, 5, 6])
    assert_same(seen, envs.reset(options={"episode_seed": [4, 5, 6]})[0])
    states, plans = first, random_actions(sim.action_space, 10, 3)
    plans = plans if continuous else plans % 13
    for actions in plans:
        states, *outcome = sim.step(states, actions)
        assert_same(outcome, list(envs.step(actions)[:3]))
    assert_same(sim.rollout(first, plans.swapaxes(0, 1))[0], states)
    assert_same(sim.action_masks(states), envs.action_masks())
