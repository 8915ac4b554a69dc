"""Every game starts fairly and ends, and every setting does something."""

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


def random_play(env_id, **settings):
    """The scenes, rewards and endings of random play."""
    envs = gym.make_vec(env_id, 64, obs_type="entities", **{"frameskip": 30, **settings})
    yield envs.reset(seed=0)[0].tobytes()
    for actions in random_actions(envs.single_action_space, 100, envs.num_envs):
        yield b"".join(part.tobytes() for part in envs.step(actions)[:3])


def expert_play(env_id, **settings):
    """The same for the expert, which gets as far as the late settings. It is not told of the change."""
    agent = raingym_agents.make("expert", env_id)
    envs = gym.make_vec(env_id, 8, obs_type=agent.obs_type, continuous=agent.continuous, **settings)
    observations = envs.reset(seed=0)[0]
    for _ in range(8000):
        observations, *rest, _ = envs.step(agent.predict(observations, deterministic=True)[0])
        yield b"".join(part.tobytes() for part in (observations, *rest))


@pytest.mark.parametrize(("env_id", "name"), SETTINGS)
def test_every_setting_changes_the_game(env_id, name):
    offered = games.load(env_id).settings
    setting = offered[name]
    low = max([setting.low] + [each.default for each in offered.values() if each.at_most == name])
    high = offered[setting.at_most].default if setting.at_most else setting.high
    values = {setting.decode(setting.dtype.type(end)) for end in (low, high)} - {setting.default}
    assert any(
        got != usual
        for play in (random_play, expert_play)
        for value in values
        for got, usual in zip(play(env_id, **{name: value}), play(env_id), strict=True)
    )
