"""The pixel observation shows what a player needs."""

import gymnasium as gym
import numpy as np
import pytest

from helpers.staging import painted
from raingym import games
from raingym.engine import scene
from raingym.engine.episode import FIELD
from raingym.games.raindrop import look
from raingym.render.look import BAR, HIDDEN
from raingym.render.pixels import Painter

PLAIN_TO_SEE = 60  # of 255, in some pixel


def paint(game, tables, size=84, grayscale=False):
    return painted(Painter(game.look, size, grayscale), tables).astype(np.int16)


def difference(images, others):
    return np.abs(images - others).max(axis=(1, 2, 3))


@pytest.mark.parametrize("grayscale", [False, True])
@pytest.mark.parametrize("radius", [1, 6])
def test_a_drop_is_visible_wherever_it_is(grayscale, radius):
    game = games.load("RaindropStory-v0")
    env = gym.make(game.id, obs_type="entities")
    table = env.reset(seed=0, options={"money": 500})[0]  # so that the drop also passes under full bars
    places = np.random.default_rng(0).uniform((30, 0), (FIELD - 30, FIELD), (2000, 2))
    places[:200, 1] /= 10
    tables, row = np.repeat(table[np.newaxis], len(places), axis=0), np.count_nonzero(table[:, scene.KIND])
    tables[:, row, scene.KIND], tables[:, row, scene.SIZE] = look.DROP, radius
    tables[:, row, [scene.X, scene.Y]] = places
    contrast = difference(paint(game, tables, grayscale=grayscale), paint(game, [table], grayscale=grayscale))
    under_bars = places[:, 1] < 2 * scene.GAUGE_HEIGHT + 8
    assert contrast[~under_bars].min() >= PLAIN_TO_SEE / 2  # that is, over the catcher
    assert contrast[~under_bars & (places[:, 1] < 560)].min() >= 2 * PLAIN_TO_SEE
    assert contrast[under_bars].min() >= PLAIN_TO_SEE / 2


@pytest.mark.parametrize("grayscale", [False, True])
def test_the_clock_runs_down_in_the_picture(grayscale):
    envs = gym.make_vec("Raindrop-v0", 4, obs_type="pixels", grayscale=grayscale, frameskip=120)
    envs.reset(seed=0)
    top_rows = np.array([envs.step([1] * 4)[0][:, 0, :, -1] for _ in range(60)])
    lit = (top_rows > 70).all(axis=1).sum(axis=1)  # bright in every slot, which a passing drop is not
    np.testing.assert_allclose(lit, np.linspace(84, 0, 61)[1:], atol=1)


@pytest.mark.parametrize("grayscale", [False, True])
def test_each_life_shows_in_the_picture(grayscale):
    envs = gym.make_vec("RaindropSurvival-v0", 10, obs_type="pixels", grayscale=grayscale)
    for slot in range(10):
        envs.configure(slot, lives=slot + 1)
    images = envs.reset(options={"episode_seed": 0})[0].astype(int)
    assert difference(images[1:], images[:-1]).min() >= PLAIN_TO_SEE


@pytest.mark.parametrize("grayscale", [False, True])
def test_every_drawn_kind_stands_out_from_the_background(env_id, grayscale):
    game = games.load(env_id)
    drawn = [number for number, kind in game.look.kinds.items() if kind.shape != HIDDEN]
    tables = [[[number, 320, 320, 0, 0, 15, 1]] for number in drawn]
    contrast = difference(paint(game, tables, grayscale=grayscale), paint(game, np.zeros((1, 1, 7)), 84, grayscale))
    assert contrast.min() >= PLAIN_TO_SEE / 2


def test_every_clock_and_count_of_lives_is_drawn(env_id):
    kinds = games.load(env_id).look.kinds.values()
    assert {kind.shape for kind in kinds if kind.name in ("clock", "lives")} == {BAR}


@pytest.mark.parametrize("size", [16, 84, 101, 640])
def test_a_disc_has_its_true_area_and_place_at_any_size(size):
    game, radius = games.load("Raindrop-v0"), 160
    images = paint(game, [[[look.DROP, FIELD, 240, 0, 0, radius, 0]]], size)  # half of it is past the right edge
    cover = (images[0, :, :, 2] - look.BACKGROUND[2]) / (255 - look.BACKGROUND[2])
    scale = size / FIELD
    assert cover.sum() == pytest.approx(np.pi * (radius * scale) ** 2 / 2, rel=0.02)
    assert np.average(np.arange(size) + 0.5, weights=cover.sum(axis=1)) == pytest.approx(240 * scale, abs=0.05)
    assert not cover[:, : size // 2].any()
