"""Every game starts fairly and ends, and every setting does something."""

import copy
import functools
import itertools
import zlib

import gymnasium as gym
import numpy as np
import pytest

import raingym
import raingym_agents
from helpers.envs import idle_action, random_actions
from raingym import games
from raingym.engine.episode import FRAME_RATE

SETTINGS = [(env_id, name) for env_id in games.IDS for name in games.load(env_id).settings]


def test_over_10_000_seeds_no_game_starts_lost_or_finished(env_id):
    count = 10_000
    envs = gym.make_vec(env_id, count, frameskip=FRAME_RATE // 2, autoreset_mode="Disabled")
    _, first = envs.reset(options={"episode_seed": range(count)})
    assert not first["score"].any()
    assert not first["is_success"].any()
    _, _, terminated, _, info = envs.step(np.full(count, idle_action(env_id)))
    assert not terminated.any(), "half a second must be time enough to react"
    assert np.array_equal(info.get("lives"), first.get("lives"))


def test_it_keeps_the_contract_that_outside_games_are_held_to(env_id):
    raingym.check_game(env_id)


def random_player(env_id):
    """The keywords of an env, a function from its observations to actions, and how many steps to play."""
    actions = iter(random_actions(gym.make(env_id).action_space, 100, 64))
    return {"num_envs": 64, "obs_type": "entities", "frameskip": 30}, lambda observations: next(actions), 100


def expert_player(env_id):
    """The same for the expert, which gets as far as the late settings."""
    agent = raingym_agents.make("expert", env_id)
    keywords = {"num_envs": 2, "obs_type": agent.obs_type, "continuous": agent.continuous}
    return keywords, lambda observations: agent.predict(observations, deterministic=True)[0], 8000


def checksum(arrays):
    return zlib.crc32(b"".join(array.tobytes() for array in arrays))


@functools.cache
def usual_play(player, env_id):
    """Its keywords, and each step's actions and checksum. A step is played once, when a copy of the `tee` needs it."""
    keywords, act, steps = player(env_id)

    def play():
        envs = gym.make_vec(env_id, **keywords)
        observations = envs.reset(seed=0)[0]
        for _ in range(steps):
            observations, *rest, _ = envs.step(actions := act(observations))
            yield actions.copy(), checksum([observations, *rest])

    return keywords, itertools.tee(play(), 1)[0]


def changes_the_game(player, env_id, settings):
    """Whether the same actions give other scenes, rewards or endings than at the defaults."""
    keywords, steps = usual_play(player, env_id)
    envs = gym.make_vec(env_id, **keywords | settings)
    envs.reset(seed=0)
    return any(checksum(envs.step(actions)[:4]) != usual for actions, usual in copy.copy(steps))


def test_the_default_settings_change_nothing_by_this_measure():
    assert not changes_the_game(random_player, "Raindrop-v0", {"gravity": 0.04})


@pytest.mark.parametrize(("env_id", "name"), SETTINGS)
def test_every_setting_changes_the_game(env_id, name):
    offered = games.load(env_id).settings
    setting = offered[name]
    low = max([setting.low] + [each.default for each in offered.values() if each.at_most == name])
    high = offered[setting.at_most].default if setting.at_most else setting.high
    values = {setting.decode(setting.dtype.type(end)) for end in (low, high)} - {setting.default}
    players = (random_player, expert_player)
    assert any(changes_the_game(player, env_id, {name: value}) for player in players for value in values)
