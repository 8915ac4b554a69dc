"""What a step does in every game: frame skip, sticky actions and fast-forward."""

import gymnasium as gym
import numpy as np
import pytest

from helpers.staging import Stage

COAST, RIGHT, BUY_SIZE = 1, 2, 3  # in Raindrop
UP_RIGHT = 2  # in Flood
CLICK = 1  # in Boomshine
ALWAYS_STICKS = {"repeat_action_probability": 1}


def test_a_step_stops_on_the_frame_that_ends_the_game():
    stage = Stage("Raindrop-v0", frameskip=4, duration=5)
    assert (len(stage.play(COAST, 9)), stage.game.frame) == (2, 5)


def test_each_frame_of_a_step_sticks_with_the_given_chance():
    envs = gym.make_vec("Raindrop-v0", 4000, frameskip=3, thrust=1, repeat_action_probability=0.4)
    envs.reset(seed=0)
    frames_pushed = 8 * envs.step(np.full(4000, RIGHT))[0][:, envs.observation_names.index("speed")]
    shares = np.bincount(frames_pushed.astype(int), minlength=4) / 4000
    assert shares == pytest.approx([0.4**3, 0.4**2 * 0.6, 0.4 * 0.6, 0.6], abs=0.025)


def test_both_axes_of_the_steering_stick():
    stage = Stage("Flood-v0", **ALWAYS_STICKS)
    stage.play(UP_RIGHT)
    assert (stage.game.x, stage.game.y) == (320, 320)


def test_a_click_on_a_frame_that_sticks_is_dropped():
    stage = Stage("BoomshineClassic-v0", **ALWAYS_STICKS)
    stage.play(CLICK)
    assert (stage.game.frame, stage.game.clicks) == (1, 1)


def test_a_decision_in_the_shop_never_sticks():
    stage = Stage("RaindropStory-v0", options={"in_shop": True, "money": 10}, **ALWAYS_STICKS)
    stage.play(BUY_SIZE)
    assert stage.info["money"] == 0


def test_sticky_actions_take_none_of_the_games_random_numbers():
    plain, sticky = (Stage("Raindrop-v0", frameskip=100, repeat_action_probability=chance) for chance in (0, 0.5))
    assert plain.play(COAST, 5) == sticky.play(COAST, 5)
    np.testing.assert_array_equal(plain.observation, sticky.observation)


def test_fast_forward_waits_and_does_not_repeat_the_action():
    stage = Stage("BoomshineClassic-v0")
    stage.play(CLICK)
    assert (stage.over, stage.game.held_x, stage.game.held_y) == (True, 0, 0)
