"""The two sets of palettes share no colour, and each keeps apart what a player must tell apart."""

import itertools

import gymnasium as gym
import numpy as np
import pytest

from helpers import staging
from helpers.envs import assert_same, play
from raingym import games
from raingym.render import palettes
from raingym.render.look import BAR
from raingym.render.pixels import Painter

SETS = ("train", "held_out")
CLEARLY = 20  # of 255, in gray


def test_no_colour_or_gray_is_in_both_sets_and_none_is_the_games_own(env_id):
    look = games.load(env_id).look
    drawn = [
        palettes.BACKGROUND,
        *(number for number, kind in look.kinds.items() if kind.is_thing or kind.shape == BAR),
    ]
    own, train, held_out = (palettes.colours(look, name)[:, drawn].reshape(-1, 3) for name in palettes.NAMES)
    for one, other in itertools.combinations((own, train, held_out), 2):
        assert not set(map(bytes, one)) & set(map(bytes, other))
    assert not set(palettes.gray(train)) & set(palettes.gray(held_out))


@pytest.mark.parametrize("name", SETS)
def test_in_every_palette_the_kinds_differ_clearly_in_gray(env_id, name):
    look, count = games.load(env_id).look, palettes.COUNT
    painter = Painter(look, 40, True, name)
    _, seeds = np.unique(palettes.choices(np.arange(2 * count)), return_index=True)  # one for each palette

    def painted(number):
        tables = np.tile(np.float32([number, 320, 328, 0, 0, 100, 1]), (count, 1, 1))
        return staging.painted(painter, tables, seeds.tolist())[:, 20, 21, 0].astype(int)

    for in_group in (lambda kind: kind.is_thing, lambda kind: kind.shape == BAR):
        distinct = {(kind.colour, kind.opacity): number for number, kind in look.kinds.items() if in_group(kind)}
        for one, other in itertools.combinations(map(painted, [0, *distinct.values()]), 2):
            assert np.abs(one - other).min() >= CLEARLY
    if look.player:
        assert np.abs(painted(look.player) - painted(0)).min() >= 2 * CLEARLY


@pytest.mark.parametrize("name", SETS)
def test_each_episode_takes_its_colours_from_its_seed_and_the_game_is_unchanged(env_id, name):
    keywords = {"obs_type": "pixels", "pixel_size": 32, "max_episode_steps": 2}
    envs = gym.make_vec(env_id, 16, palette=name, **keywords)
    results, plain = play(envs, 4), gym.make_vec(env_id, 16, **keywords)
    assert_same([each[1:] for each in results], [each[1:] for each in play(plain, 4)])
    assert envs.get_state() == plain.get_state()
    env, (images, info) = gym.make(env_id, palette=name, **keywords), results[0]
    assert len({np.median(image, axis=(0, 1)).tobytes() for image in images}) > 12
    assert_same(env.reset(options={"episode_seed": info["episode_seed"][5]})[0], images[5])
    assert results[-1][-1]["episode_seed"][9] != info["episode_seed"][9]
    assert_same(env.unwrapped.set_state(envs.get_state(9)), results[-1][0][9])
