"""The night ids: the day's rules, with part of the scene hidden alike in every observation."""

import gymnasium as gym
import numpy as np
import pytest

from helpers.envs import assert_same, play
from helpers.staging import Stage, with_drops
from raingym import games
from raingym.engine import loop
from raingym.engine.scene import KIND, SIZE, X, Y
from raingym.envs.observations.observer import OBS_TYPES
from raingym.games.flood import look as flood
from raingym.games.flood import night_picture
from raingym.games.raindrop import look as raindrop

RAINDROP, FLOOD = "RaindropNight-v0", "FloodNight-v0"
both = pytest.mark.parametrize("night", [RAINDROP, FLOOD])


def day_of(night):
    return night.replace("Night", "")


def views(stage):
    """The present scene in every observation type, and its picture."""
    seen = {}
    for obs_type in OBS_TYPES:
        other = gym.make(stage.env.core.game.id, obs_type=obs_type, render_mode="rgb_array").unwrapped
        other.reset()
        seen[obs_type] = other.set_state(stage.env.get_state()).tobytes()
    return {**seen, "picture": other.render().tobytes()}


def differences(one, other):
    return {name for name, seen in one.items() if seen != other[name]}


def tables(night, steps, **keywords):
    """The day's table and the night's, for each moment of the same play."""
    played = (play(gym.make_vec(each, 4, obs_type="entities", **keywords), steps) for each in (day_of(night), night))
    return zip(*(np.concatenate([step[0] for step in each]) for each in played), strict=True)


def rows(table):
    return table[table[:, KIND] != 0]


@both
@pytest.mark.parametrize("continuous", [False, True])
def test_the_same_seed_and_actions_give_the_days_rewards_and_endings(night, continuous):
    keywords = {"continuous": continuous, "frameskip": 30, "repeat_action_probability": 0.2}
    day, dark = (play(gym.make_vec(each, 8, **keywords), 260) for each in (day_of(night), night))
    assert_same([step[1:] for step in dark], [step[1:] for step in day])
    assert sum(step[1].sum() for step in day[1:]) > 0
    assert sum(step[2].sum() for step in day[1:]) >= 8


@both
@pytest.mark.parametrize("obs_type", OBS_TYPES)
def test_the_spaces_are_the_days_so_that_one_model_plays_both(night, obs_type):
    day, dark = (gym.make(each, obs_type=obs_type) for each in (day_of(night), night))
    assert (dark.observation_space, dark.action_space) == (day.observation_space, day.action_space)


def test_a_drop_shows_high_in_the_sky_and_while_lightning_lasts():
    hidden = struck = 0
    for day, dark in tables(RAINDROP, 200, lightning_rate=0.01, min_gap=15, max_gap=15, gravity=0.02):
        low = (day[:, KIND] == raindrop.DROP) & (day[:, Y] >= 200)
        is_struck = day[day[:, KIND] == raindrop.LIGHTNING, SIZE].item() > 0
        np.testing.assert_array_equal(rows(dark), rows(day if is_struck else day[~low]))
        hidden, struck = hidden + (low.any() and not is_struck), struck + (low.any() and is_struck)
    assert min(hidden, struck) > 50


def test_flood_shows_all_for_20_frames_and_then_what_the_lantern_touches():
    flashes = lit_boxes = 0
    for day, dark in tables(FLOOD, 150, frameskip=1, level_frames=120, growth=0.02, puddles=20, boxes=32):
        kinds, clock = day[:, KIND], day[day[:, KIND] == flood.CLOCK][0]
        offsets = np.abs(day[:, [X, Y]] - day[kinds == flood.PLAYER][:, [X, Y]])
        to_puddle = np.hypot(*offsets.T) - day[:, SIZE]
        to_box = np.hypot(*np.maximum(offsets - day[:, [SIZE]], 0).T)
        far = ((kinds == flood.PUDDLE) & (to_puddle >= 80)) | ((kinds == flood.BOX) & (to_box >= 80))
        is_flash = clock[-1] > 100
        np.testing.assert_array_equal(rows(dark), rows(day if is_flash else day[~far]))
        flashes, lit_boxes = flashes + is_flash, lit_boxes + (not is_flash and flood.BOX in dark[:, KIND])
    assert min(flashes, lit_boxes) > 50


def rain(*drops, next_drop=20, strike=500):
    """A sky with drops at these places, first to land first."""
    stage = with_drops(Stage(RAINDROP), *drops, speed=4)
    stage.game.drop_at, stage.game.strike_at = next_drop, strike
    return views(stage)


def test_no_hidden_drop_shows_in_any_observation():
    lit = (100, 199), (300, 50)
    seen = rain(*lit)
    assert not differences(seen, rain((500, 200), *lit, next_drop=30, strike=100))
    assert not differences(seen, rain(*((40 * n, 600 - 30 * n) for n in range(1, 13)), *lit))
    assert differences(seen, rain((500, 199.9), *lit)) == set(seen)


def field(puddles, boxes, level_frame=20):
    """A level with the player in the middle, and puddles of radius 20."""
    stage = Stage(FLOOD, puddles=len(puddles), boxes=len(boxes), start_radius=20, growth=0.1)
    game = stage.game
    game.puddle_x[: len(puddles)], game.puddle_y[: len(puddles)] = np.transpose(puddles)
    game.prize_x[: len(boxes)], game.prize_y[: len(boxes)] = np.transpose(boxes)
    game.level_frame = level_frame
    games.load(FLOOD).rules.kernel(loop.refresh_all)(stage.env.core.batch.games)
    return views(stage)


def test_no_hidden_puddle_or_box_shows_in_any_observation():
    puddle, box = (270, 300), (410, 320)
    seen = field([puddle], [box])
    # The first of these puddles is in the forecasts of the day's vector, and the second covers the lit box's centre.
    others = [(320, 425), (425, 320), puddle, *((600, 9 * n) for n in range(70))], [(320, 200), box, (50, 50)]
    assert not differences(seen, field(*others))
    assert differences(seen, field([puddle, (320, 415)], [box])) == set(seen)
    assert differences(field([puddle], [box], 19), field(*others, 19)) == set(seen)


@pytest.mark.parametrize("level_frames", [120, 301, 3600])
def test_floods_picture_flashes_for_just_the_frames_that_show_the_field_and_only_fades(level_frames):
    stage, strengths = Stage(FLOOD, level_frames=level_frames), []
    for _ in range(30):
        strengths.append(night_picture.flash(stage.scene.one(flood.CLOCK), 1))
        stage.play(0)
    assert [strength > 0 for strength in strengths] == [True] * 20 + [False] * 10
    assert strengths == sorted(strengths, reverse=True)
