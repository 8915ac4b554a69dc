import itertools
import math

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers.staging import DRY, Stage, with_drops
from raingym.games.raindrop import look

LEFT, COAST, RIGHT = range(3)


def new_drops(env_id, frames, **keywords):
    """The frame and the entity of each drop as it appears, with lives kept topped up."""
    stage, found = Stage(env_id, **keywords), []
    for frame in range(1, frames + 1):
        stage.game.lives = 10
        stage.play(COAST)
        if (stage.game.drop_y == 0).any():
            found += [(frame, drop) for drop in stage.scene.all(look.DROP) if drop.y == 0]
    return found


def test_drops_fall_under_gravity():
    stage = with_drops(Stage("Raindrop-v0", **DRY), (50, 0), speed=1.5)
    stage.play(COAST, 100)
    drop = stage.scene.one(look.DROP)
    assert (drop.x, drop.y, drop.vy) == pytest.approx((50, 1.5 * 100 + 0.04 * 100**2 / 2, 1.5 + 0.04 * 100), abs=1e-2)


@pytest.mark.parametrize(("action", "push"), [(LEFT, -1), (RIGHT, 1), ([0.5], 0.5), ([-7.0], -1)])
def test_actions_set_the_acceleration_and_coasting_keeps_the_speed(action, push):
    continuous = isinstance(action, list)
    stage = Stage("Raindrop-v0", continuous=continuous, **DRY)
    stage.play(action, 10)
    stage.play([0.0] if continuous else COAST, 10)
    catcher = stage.scene.one(look.CATCHER)
    assert (catcher.x, catcher.y, catcher.vx) == (320 + push * (25 + 50), 600, push * 5)


@pytest.mark.parametrize(("action", "wall"), [(LEFT, 30), (RIGHT, 610)])
def test_walls_stop_the_catcher(action, wall):
    stage = Stage("Raindrop-v0", **DRY)
    stage.play(action, 60)
    assert (stage.game.catcher_x, stage.game.catcher_speed) == (wall, 0)


@pytest.mark.parametrize(("offset", "points"), [(35.9, 1), (36, 0)])
def test_a_drop_is_caught_once_when_nearer_than_the_sum_of_the_radii(offset, points):
    stage = with_drops(Stage("Raindrop-v0", gravity=0.5, **DRY), (320 + offset, 598.75))  # it is at 600 a frame later
    assert stage.play(COAST, 30) == [points] + [0] * 29


def test_a_drop_is_missed_when_it_has_left_the_bottom_and_that_costs_a_life():
    stage = with_drops(Stage("RaindropSurvival-v0", **DRY), (50, 644.5))
    assert (stage.play(COAST), stage.info["lives"], len(stage.scene.all(look.DROP))) == ([0], 10, 1)
    assert (stage.play(COAST), stage.info["lives"], len(stage.scene.all(look.DROP))) == ([0], 9, 0)


def test_every_drop_caught_or_missed_in_one_frame_counts():
    stage = with_drops(Stage("RaindropSurvival-v0", **DRY), (50, 646), (60, 646), (70, 646), (310, 590), (330, 590))
    assert (stage.play(COAST), stage.info["lives"], stage.scene.all(look.DROP)) == ([2], 7, [])


def test_a_drop_caught_just_as_it_leaves_the_bottom_scores_and_costs_no_life():
    stage = with_drops(Stage("RaindropSurvival-v0", catcher_radius=100, **DRY), (320, 646))
    assert (stage.play(COAST, 2), stage.info["lives"]) == ([1, 0], 10)


def test_the_last_drop_of_a_full_sky_is_caught_on_time():
    assert with_drops(Stage("Raindrop-v0", **DRY), *[(50, 610)] * 15, (320, 590)).play(COAST) == [1]


def test_drops_are_listed_in_the_order_that_they_will_land():
    stage, overtaking = Stage("Raindrop-v0", frameskip=15, min_gap=15, max_gap=15, max_speed=10), 0
    for _ in range(40):
        stage.play(LEFT)
        falling = [drop for drop in stage.scene.all(look.DROP) if drop.y < 600]
        times = [math.sqrt(drop.vy**2 + 2 * 0.04 * (600 - drop.y)) - drop.vy for drop in falling]
        assert times == sorted(times)
        overtaking += any(first.y < second.y for first, second in itertools.pairwise(falling))
    assert overtaking > 10


def test_drops_come_at_every_allowed_gap_place_and_speed():
    frames, drops = zip(*new_drops("Raindrop-v0", 20_000, duration=20_000), strict=True)
    assert set(np.diff(frames)) == set(range(25, 56))
    assert 30 <= min(drop.x for drop in drops) < 40
    assert 600 < max(drop.x for drop in drops) <= 610
    assert 1 <= min(drop.vy for drop in drops) < 1.05
    assert 1.95 < max(drop.vy for drop in drops) <= 2


def test_lightning_is_warned_of_and_stops_the_catcher_dead_while_it_lasts():
    stage, speeds = Stage("Raindrop-v0", lightning_rate=1, thrust=0.125), []
    for _ in range(77):
        stage.play(RIGHT)
        speeds.append(stage.game.catcher_speed)
    assert speeds == [0.125 * n for n in range(1, 31)] + [0] * 45 + [0.125, 0.25]


def test_lightning_comes_at_its_rate():
    envs = gym.make_vec("Raindrop-v0", num_envs=20_000, frameskip=1, lightning_rate=0.05, warning_frames=120)
    envs.reset(seed=0)
    for frame in range(1, 41):
        warned = envs.step(np.ones(20_000, int))[0][:, envs.observation_names.index("warning")] > 0
        assert warned.mean() == pytest.approx(1 - 0.95**frame, abs=0.012)


@pytest.mark.parametrize("frames_to_strike", [30, 1, 0])
def test_every_observation_shows_a_warning_or_a_strike(frames_to_strike):
    stage = Stage("Raindrop-v0", **DRY)
    calm = stage.looks()
    stage.game.strike_at = 31
    assert stage.looks() == calm
    stage.game.strike_at = frames_to_strike
    assert all(seen != calm[obs_type] for obs_type, seen in stage.looks().items())


def test_reseeding_hides_the_next_drop_and_strike_but_keeps_a_warning():
    stage, envs = Stage("Raindrop-v0"), gym.make_vec("Raindrop-v0", num_envs=2000)
    stage.game.strike_at, stage.game.drop_at = 10_000, 55
    stage.play(COAST, 40)
    envs.reset()
    envs.set_state(stage.env.get_state(), seed=1)
    games = envs.core.batch.games
    assert set(games["drop_at"]) == set(range(41, 56))
    assert games["strike_at"].min() > 40 + 30
    assert games["strike_at"].mean() == pytest.approx(40 + 30 + 600, rel=0.1)
    stage.game.strike_at = 60
    envs.set_state(stage.env.get_state(), seed=1)
    assert set(games["strike_at"]) == {60}


def test_time_attack_lasts_exactly_two_minutes_whatever_is_missed_and_shows_its_clock():
    stage = Stage("Raindrop-v0")
    stage.play(LEFT, 7199)
    assert (stage.over, stage.scene.value(look.CLOCK), stage.feature("time_left")) == (False, 1, 1 / 8192)
    stage.play(LEFT)
    assert stage.over


@pytest.mark.parametrize(("goal", "won"), [(1, True), (2, False)])
def test_reaching_the_goal_by_the_end_is_a_win(goal, won):
    stage = with_drops(Stage("Raindrop-v0", duration=20, goal=goal, **DRY), (320, 590))
    assert len(stage.play(COAST, 99)) == 20
    assert stage.info["is_success"] is won


def test_time_attack_can_be_given_lives():
    stage = with_drops(Stage("Raindrop-v0", lives=1, **DRY), (50, 646))
    stage.play(COAST)
    assert stage.over


def test_more_misses_at_once_than_lives_left_end_the_game():
    stage = with_drops(Stage("RaindropSurvival-v0", lives=1, **DRY), (50, 646), (60, 646))
    stage.play(COAST)
    assert (stage.over, stage.info["lives"]) == (True, 0)


def test_losing_the_last_life_on_the_last_frame_is_no_win():
    stage = with_drops(Stage("Raindrop-v0", duration=1, goal=1, lives=1, **DRY), (50, 646), (320, 590))
    assert (stage.play(COAST), stage.over, stage.info["is_success"]) == ([1], True, False)


def test_survival_has_no_clock_and_ends_with_the_tenth_miss():
    stage = Stage("RaindropSurvival-v0", **DRY)
    for _ in range(10):
        assert (stage.over, stage.scene.value(look.CLOCK)) == (False, -1)
        with_drops(stage, (50, 646)).play(COAST)
    assert stage.over


def test_survival_rain_thickens_and_then_falls_ever_faster():
    found = new_drops("RaindropSurvival-v0", 9000)
    thirds = [[drop.vy for frame, drop in found if start <= frame < start + 1200] for start in (0, 2400, 4800, 7200)]
    assert len(thirds[0]) * 1.5 < len(thirds[1]) < len(thirds[2])
    assert max(thirds[0] + thirds[1]) <= 2 < min(thirds[2]) < max(thirds[2]) < min(thirds[3])


@pytest.mark.parametrize(
    ("frame", "gap", "speed"), [(900, 100, 2), (1800, 80, 2), (3600, 40, 2), (4800, 40, 4), (10**6, 40, 1000)]
)
def test_survival_gaps_shrink_to_a_third_in_a_minute_and_then_speeds_rise_to_a_limit(frame, gap, speed):
    stage = Stage("RaindropSurvival-v0", min_gap=40, max_gap=40, min_speed=2, lightning_rate=0)
    stage.game.frame = frame - 1
    stage.play(COAST)
    assert (stage.game.drop_at - frame, stage.scene.one(look.DROP).vy) == (gap, speed)


def test_the_state_has_room_for_the_thickest_and_slowest_rain():
    slow = {"min_gap": 15, "max_gap": 15, "gravity": 0.02, "min_speed": 0.5, "max_speed": 0.5, "drop_radius": 20}
    assert len(new_drops("Raindrop-v0", 1500, catcher_radius=1, **slow)) == 100


@given(
    seed=st.integers(0, 2**32),
    pushes=st.lists(st.floats(-1, 1), min_size=1, max_size=20),
    radius=st.integers(5, 100),
    gravity=st.floats(0.02, 0.5),
)
def test_the_core_agrees_with_a_plain_model(seed, pushes, radius, gravity):
    """The model takes only chance from the core: where drops appear, and when the sky starts to warn."""
    keywords = {"catcher_radius": radius, "gravity": gravity, "min_gap": 15, "max_gap": 20, "lightning_rate": 0.01}
    stage = Stage("Raindrop-v0", seed, continuous=True, lives=12, duration=500, **keywords)
    x, speed, drops, lives, strike = 320.0, 0.0, [], 12, -math.inf
    for frame, push in enumerate(itertools.cycle(np.repeat(pushes, 15).tolist()), start=1):
        if strike <= frame < strike + 45:
            speed = 0
        else:
            x, speed = x + speed + push / 4, speed + push / 2
            if abs(abs(x - 320) - (320 - radius)) < 0.02 and speed:
                return  # float32 and float64 may meet the wall a frame apart
            if not radius <= x <= 640 - radius:
                x, speed = min(max(x, radius), 640 - radius), 0
        drops = [(dx, y + vy + gravity / 2, vy + gravity) for dx, y, vy in drops]
        gaps = [math.hypot(dx - x, y - 600) - radius - 6 for dx, y, _ in drops]
        if any(abs(margin) < 0.02 for margin in gaps + [y - 646 for _, y, _ in drops]):
            return  # too close for float32 and float64 to have to agree
        caught = sum(gap < 0 for gap in gaps)
        drops = [drop for drop, gap in zip(drops, gaps, strict=True) if gap > 0]
        lives -= sum(y > 646 for _, y, _ in drops)
        drops = [drop for drop in drops if drop[1] <= 646]

        assert stage.play([push]) == [caught]
        scene = stage.scene
        drops += [(drop.x, 0, drop.vy) for drop in scene.all(look.DROP) if drop.y == 0]
        strike = frame + 30 if scene.value(look.WARNING) == 30 else strike
        assert scene.one(look.CATCHER).x == pytest.approx(x, abs=0.02)
        assert sorted(drop.y for drop in scene.all(look.DROP)) == pytest.approx(sorted(d[1] for d in drops), abs=0.02)
        assert stage.over == (lives <= 0 or frame == 500)
        if stage.over:
            return
