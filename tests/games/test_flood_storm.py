import functools

import gymnasium as gym
import numpy as np
import pytest

from helpers.staging import flood_stage
from raingym.engine.scene import KIND, VALUE, VX, VY, X, Y
from raingym.games.flood import look
from raingym.games.flood.state import BOX, GEM, SPONGE, UMBRELLA

STAY, RIGHT = 0, 3
stormy = functools.partial(flood_stage, env_id="FloodStorm-v0")


def laid_out(kind, **settings):
    """The rows of one kind in the first levels of 500 games."""
    tables, _ = gym.make_vec("FloodStorm-v0", num_envs=500, obs_type="entities", **settings).reset(seed=0)
    return tables[tables[..., KIND] == kind]


def test_drifters_start_at_one_speed_in_any_direction():
    vx, vy = laid_out(look.DRIFTER)[:, [VX, VY]].T
    np.testing.assert_allclose(np.hypot(vx, vy), 0.8, rtol=1e-5)
    assert np.histogram(np.arctan2(vy, vx), 8)[0] == pytest.approx([500] * 8, rel=0.2)


def test_pulsers_start_at_any_phase_and_keep_the_safe_distance_at_their_largest():
    pulsers = laid_out(look.PULSER, start_radius=30)
    assert np.histogram(pulsers[:, VALUE], 8, (0, 1))[0] == pytest.approx([500] * 8, rel=0.2)
    assert np.hypot(pulsers[:, X] - 320, pulsers[:, Y] - 320).min() == pytest.approx(60 + 1.4 * 30, abs=1)


def test_a_level_has_its_gems_and_sponges_and_by_chance_an_umbrella():
    settings = {"gems": 2, "sponges": 3, "umbrella_chance": 0.2}
    counts = [len(laid_out(look.PRIZES[sort], **settings)) / 500 for sort in (GEM, SPONGE, UMBRELLA)]
    assert counts == pytest.approx([2, 3, 0.2], abs=0.06)


@pytest.mark.parametrize(
    ("start", "velocity", "end"),
    [
        ((630, 20), (2, 0), (622, 20)),
        ((10, 20), (-2, 0), (18, 20)),
        ((20, 630), (0, 2), (20, 622)),
        ((20, 10), (0, -2), (20, 18)),
    ],
)
def test_drifters_keep_their_speed_and_turn_back_at_each_wall(start, velocity, end):
    stage = stormy([start, (100, 600)], drifters=1, drift_speed=2)
    stage.game.drift_x[0], stage.game.drift_y[0] = vx, vy = velocity
    stage.play(STAY, 16)
    assert [(p.x, p.y, p.vx, p.vy) for p in stage.scene.all(*look.PUDDLES)] == [(*end, -vx, -vy), (100, 600, 0, 0)]


def test_only_pulsers_swell_and_shrink_around_the_common_radius():
    stage, radii = stormy([(600, 20), (20, 20), (100, 600)], drifters=1, pulsers=1, start_radius=10), []
    for _ in range(240):
        stage.play(STAY)
        radii.append([puddle.size for puddle in stage.scene.all(*look.PUDDLES)])
    drifting, pulsing, still = np.transpose(radii)
    assert (pulsing.min(), pulsing.max(), *{*drifting, *still}) == pytest.approx((6, 14, 10), abs=0.1)
    assert pulsing[:120] == pytest.approx(pulsing[120:], abs=1e-3)


@pytest.mark.parametrize(("phase", "distance", "drowned"), [(0, 13, True), (0.5, 7, False)])
def test_a_pulser_drowns_the_player_at_its_own_radius(phase, distance, drowned):
    stage = stormy([(320 + distance, 320)], pulsers=1, start_radius=10)
    stage.game.pulse_phase[0] = phase
    stage.play(STAY)
    assert stage.over is drowned


def test_a_gem_is_worth_more_even_after_another_prize_was_taken():
    rewards = stormy(prizes=[(320, 320, BOX), (340, 320, GEM)]).play(RIGHT, 3)
    assert rewards == [1, 3, 0]


@pytest.mark.parametrize("drifters", [0, 1])
def test_a_sponge_shrinks_every_puddle_at_once(drifters):
    stage = stormy([(20, 20), (100, 600)], [(320, 320, SPONGE)], start_radius=20, drifters=drifters)
    assert stage.play(STAY) == [0]
    assert [puddle.size for puddle in stage.scene.all(*look.PUDDLES)] == pytest.approx([12, 12])


def test_an_umbrella_scores_nothing_and_forgives_one_touch():
    stage = stormy([(350, 320), (620, 320)], [(320, 320, UMBRELLA)])
    assert (sum(stage.play(RIGHT, 99)), stage.over, stage.game.x) == (0, True, pytest.approx(617))


def test_shelter_runs_out_and_takes_no_sunken_treasure():
    stage = stormy([(320, 320)], [(320, 320, BOX)], start_radius=30)
    stage.game.has_umbrella = True
    assert stage.play(STAY, 99) == [0] * 41


def test_a_second_umbrella_is_not_spent_until_the_shelter_has_run_out():
    stage = stormy([(320, 320)])
    stage.game.has_umbrella, stage.game.shelter_left = True, 10
    assert len(stage.play(STAY, 99)) == 10 + 40


def test_a_new_level_ends_the_shelter_and_keeps_the_umbrella():
    stage = stormy()
    stage.game.has_umbrella, stage.game.shelter_left, stage.game.level_frame = True, 30, 299
    stage.play(STAY)
    assert (stage.info["level"], stage.scene.value(look.SHELTER), stage.scene.value(look.UMBRELLA_HELD)) == (1, 0, 1)
