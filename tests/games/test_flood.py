import itertools
import math

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers.staging import Stage, flood_stage
from raingym.engine.scene import KIND, SIZE, X, Y
from raingym.games.flood import look
from raingym.games.flood.state import BOX

STAY, UP, UP_RIGHT, RIGHT = range(4)


@pytest.mark.parametrize("count", [50, 1, 128])
def test_puddles_start_at_random_places_clear_of_the_player(count):
    envs = gym.make_vec("Flood-v0", num_envs=500, obs_type="entities", **({} if count == 50 else {"puddles": count}))
    tables, _ = envs.reset(seed=0)
    puddles = tables[tables[..., KIND] == look.PUDDLE]
    assert len(puddles) == len(np.unique(puddles[:, X : Y + 1], axis=0)) == 500 * count
    assert np.hypot(puddles[:, X] - 320, puddles[:, Y] - 320).min() >= 63 - 1e-3
    assert (puddles[:, SIZE] == 3).all()


def test_a_growing_puddle_ends_the_game_when_it_touches():
    stage = flood_stage([(333, 320)], growth=0.5)
    assert (len(stage.play(STAY, 99)), stage.over) == (20, True)


def test_boxes_are_of_one_size_and_wholly_on_the_field():
    tables, _ = gym.make_vec("Flood-v0", num_envs=500, obs_type="entities").reset(seed=0)
    boxes = tables[tables[..., KIND] == look.BOX]
    assert (len(boxes), set(boxes[:, SIZE])) == (5000, {12})
    assert 12 <= boxes[:, X : Y + 1].min() < 13 < 627 < boxes[:, X : Y + 1].max() <= 628


@pytest.mark.parametrize(
    ("dx", "dy", "points"), [(11.9, -11.9, 1), (12, 0, 0), (-12, 0, 0), (0, 12, 0), (0, -12, 0), (-11.9, 11.9, 1)]
)
def test_a_box_is_collected_once_from_inside_all_four_sides(dx, dy, points):
    assert flood_stage(prizes=[(320 + dx, 320 + dy, BOX)]).play(STAY, 3) == [points, 0, 0]


@pytest.mark.parametrize(
    ("puddles", "sunk"),
    [
        ([(100, 100)], True),
        ([(85, 100), (115, 100)], True),  # neither covers it alone
        ([(80, 100), (120, 100)], False),  # all corners and the centre are wet, but the middle of two sides is not
        ([(84, 84), (116, 84), (84, 116), (116, 116)], False),  # only the middle is dry
    ],
)
def test_a_box_wholly_under_water_is_in_no_observation(puddles, sunk):
    with_box, without = flood_stage(puddles, [(100, 100, BOX)], start_radius=21), flood_stage(puddles, start_radius=21)
    hidden = {obs_type for obs_type, seen in with_box.looks().items() if seen == without.looks()[obs_type]}
    assert hidden == {"vector", "entities", "pixels"} if sunk else hidden <= {"pixels"}


@pytest.mark.parametrize("box_size", [4, 24, 100])
def test_surveying_the_prizes_changes_no_observation(box_size):
    envs = gym.make_vec("Flood-v0", num_envs=500, box_size=box_size, growth=0.3, safe_distance=200)
    envs.reset(seed=0)
    batch, rng = envs.unwrapped.core.batch, np.random.default_rng(0)
    for _ in range(100):
        observations = envs.step(rng.integers(9, size=500))[0]
        surveyed = batch.games["prize_afloat"].copy()
        batch.games["prize_afloat"] = 0
        np.testing.assert_array_equal(envs.core.observe(batch.everyone), observations)
        batch.games["prize_afloat"] = surveyed
    assert surveyed[:, 0].all()


def test_puddles_are_drawn_over_treasure():
    stage = flood_stage([(100, 100)], [(130, 100, BOX)], start_radius=30, box_size=60, obs_type="pixels")
    stage.play(STAY)
    assert tuple(stage.observation[13, 14]) == look.KINDS[look.PUDDLE].colour
    assert tuple(stage.observation[13, 19]) == look.KINDS[look.BOX].colour


def test_every_300_frames_a_level_is_laid_anew_with_faster_puddles():
    stage = flood_stage(growth=0.05)
    stage.play(STAY, 299)
    assert (stage.info["level"], stage.scene.all(look.BOX)) == (0, [])
    assert stage.scene.one(look.PUDDLE).size == pytest.approx(3 + 299 * 0.05, abs=1e-3)
    stage.play(STAY)
    puddle = stage.scene.one(look.PUDDLE)
    assert (stage.info["level"], len(stage.scene.all(look.BOX)), puddle.size) == (1, 10, 3)
    assert (puddle.x, puddle.y) != (20, 20)
    assert puddle.value == pytest.approx(0.075)


def test_each_level_adds_the_same_to_the_growth():
    stage = flood_stage(growth=0.05)
    stage.game.level, stage.game.level_frame = 3, 299
    stage.play(STAY)
    assert stage.scene.one(look.PUDDLE).value == pytest.approx(0.05 + 4 * 0.025)


def test_drowning_on_a_levels_last_frame_begins_no_new_level():
    stage = flood_stage([(320, 320)])
    stage.game.level_frame = 299
    stage.play(STAY)
    assert (stage.over, stage.info["level"]) == (True, 0)


def test_the_water_rises_no_further_than_covers_the_field():
    stage = flood_stage()
    stage.game.growth = 1024
    stage.play(STAY)
    assert stage.scene.one(look.PUDDLE).size == 1024


def test_no_later_puddle_starts_on_the_player_either():
    for seed in range(50):
        stage = Stage("Flood-v0", seed, puddles=128)
        stage.game.x, stage.game.y, stage.game.level_frame = 330, 300, 299
        stage.play(STAY)
        assert min(math.hypot(p.x - 330, p.y - 300) - p.size for p in stage.scene.all(look.PUDDLE)) >= 60 - 1e-3


def test_all_eight_directions_have_one_speed():
    moves = []
    for action in range(9):
        stage = flood_stage()
        stage.play(action)
        moves.append((stage.game.x - 320, stage.game.y - 320))
    angles = np.radians(range(0, 360, 45))
    assert np.allclose(moves, [(0, 0), *zip(5 * np.sin(angles), -5 * np.cos(angles), strict=True)], atol=1e-4)


@pytest.mark.parametrize(("action", "move"), [([0.3, -0.4], (1.5, -2)), ([1, 0.75], (4, 3))])
def test_a_continuous_action_is_a_share_of_full_speed_clipped_to_length_one(action, move):
    stage = flood_stage(continuous=True)
    stage.play(action)
    assert (stage.game.x - 320, stage.game.y - 320) == pytest.approx(move, abs=1e-4)


def test_the_player_stays_on_the_field():
    stage = flood_stage()
    stage.play(UP_RIGHT, 120)
    assert (stage.game.x, stage.game.y) == (640, 0)


def test_nothing_is_jumped_over_and_a_move_ends_at_the_first_puddle():
    stage = flood_stage([(600, 320), (500, 320)], [(400, 325, BOX), (450, 310, BOX), (550, 320, BOX)], max_speed=1000)
    assert (stage.play(RIGHT), stage.over) == ([2], True)
    assert stage.game.x == pytest.approx(497, abs=1e-2)


def test_at_full_speed_the_point_is_the_mouse():
    stage = flood_stage(max_speed=1000, continuous=True)
    stage.play([(611 - 320) / 1000, (45 - 320) / 1000])
    assert (stage.game.x, stage.game.y) == pytest.approx((611, 45), abs=1e-3)


def outcome(start, end, puddles, radius, boxes, slack):
    """Whether a move drowns the player, and which boxes it takes, going by many points along it."""
    x, y = np.linspace(start, end, 2 + int(math.dist(start, end) / 0.05)).T
    wet = np.hypot(x - puddles[:, :1], y - puddles[:, 1:]).min(axis=0) < radius + slack
    inside = np.maximum(abs(x - boxes[:, :1]), abs(y - boxes[:, 1:])) < 12 + slack
    return wet.any(), inside[:, wet.cumsum() == 0].any(axis=1).tolist()


@given(
    seed=st.integers(0, 2**32),
    steering=st.lists(st.tuples(st.floats(-1, 1), st.floats(-1, 1)), min_size=1, max_size=12),
    speed=st.sampled_from([5, 40, 200]),
    puddles=st.integers(1, 12),
)
def test_the_core_agrees_with_a_plain_model(seed, steering, speed, puddles):
    """The model takes only each level's layout from the core, and tests moves point by point."""
    stage = Stage("Flood-v0", seed, continuous=True, max_speed=speed, puddles=puddles, boxes=20, level_frames=120)
    place = (320.0, 320.0)
    for frame, (ax, ay) in zip(range(150), itertools.cycle(np.repeat(steering, 4, axis=0).tolist())):
        level, age = divmod(frame, 120)
        if age == 0:
            centres = np.array([(p.x, p.y) for p in stage.scene.all(look.PUDDLE)])
            boxes = np.array([(box.x, box.y) for box in stage.scene.all(look.BOX)])
        radius, scale = 3 + (age + 1) * (0.05 + 0.025 * level), speed / max(math.hypot(ax, ay), 1)
        end = (min(max(place[0] + ax * scale, 0), 640), min(max(place[1] + ay * scale, 0), 640))
        drowned, taken = outcome(place, end, centres, radius, boxes, 0.1)
        if (drowned, taken) != outcome(place, end, centres, radius, boxes, -0.1):
            return  # too close to call
        assert (stage.play([ax, ay]), stage.over) == ([sum(taken)], drowned)
        if drowned:
            return
        place, boxes = end, np.delete(boxes, np.flatnonzero(taken), axis=0)
        assert (stage.game.x, stage.game.y) == pytest.approx(place, abs=0.02)


@pytest.mark.parametrize("settings", [{}, {"box_size": 100, "growth": 0.5}, {"max_speed": 40, "puddles": 5}])
def test_skipping_the_tests_in_open_ground_changes_nothing(settings):
    calm = {"drifters": 0, "pulsers": 0, "sponges": 3, "sponge_share": 0.9, "frameskip": 1, **settings}
    skipping, testing = (gym.make_vec("FloodStorm-v0", 64, **calm) for _ in range(2))
    skipping.reset(seed=0), testing.reset(seed=0)
    for actions in np.random.default_rng(0).integers(9, size=(100, 64)).repeat(6, axis=0):
        testing.core.batch.games["open_gap"] = 0
        skipping.step(actions), testing.step(actions)
        assert skipping.get_state() == testing.get_state()
    assert (skipping.core.batch.games["open_gap"] > 0).any()
