"""The scripted agents, and the calibration that the games were tuned to.

The experts' means over the protocol's 100 episodes are the reference scores, which another test measures again.
"""

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import raingym
import raingym_agents
from helpers.staging import Stage
from raingym import games
from raingym.games.flood import look as flood
from raingym.games.raindrop.observe import AT


def score(name, env_id, episodes=100, **keywords):
    agent = raingym_agents.make(name, env_id, **keywords)
    return raingym.evaluate(agent, env_id, seeds=range(episodes), **keywords).mean_return


@given(x=st.floats(30, 610), speed=st.floats(1, 2), start=st.floats(200, 440), start_speed=st.floats(-3, 3))
def test_the_kinematic_catcher_meets_a_drop_within_a_pixel_as_it_lands(x, speed, start, start_speed):
    keywords = {"continuous": True, "lightning_rate": 0, "min_gap": 600, "max_gap": 600}
    stage = Stage("Raindrop-v0", catcher_radius=1, drop_radius=1, **keywords)  # too small to catch it early
    agent, game = raingym_agents.make("kinematic", "Raindrop-v0", continuous=True), stage.game
    game.catcher_x, game.catcher_speed = start, start_speed
    game.drop_x[0], game.drop_y[0], game.drop_speed[0], game.drop_count = x, 0, speed, 1
    landing = (np.sqrt(speed**2 + 2 * 0.04 * 600) - speed) / 0.04
    path = [start]
    stage.play([0.0])
    while len(path) <= landing + 1:
        path.append(game.catcher_x)
        stage.play(agent.predict(stage.observation)[0])
    assert np.interp(landing, range(len(path)), path) == pytest.approx(x, abs=1)


def test_the_kinematic_catcher_passes_over_a_drop_that_it_cannot_reach():
    stage = Stage("Raindrop-v0")
    game = stage.game
    game.drop_x[:2], game.drop_y[:2], game.drop_speed[:2], game.drop_count = (30, 500), (560, 100), 5, 2
    stage.play(1)
    assert raingym_agents.make("kinematic", "Raindrop-v0").predict(stage.observation)[0] == 2


@pytest.mark.parametrize("continuous", [False, True])
def test_the_kinematic_catcher_scores_five_times_random(continuous):
    assert score("kinematic", "Raindrop-v0", continuous=continuous) >= 5 * score("random", "Raindrop-v0")


def test_the_kinematic_catcher_survives_one_to_three_minutes():
    agent = raingym_agents.make("kinematic", "RaindropSurvival-v0")
    envs = gym.make_vec("RaindropSurvival-v0", num_envs=100)
    observations, _ = envs.reset(seed=0)
    frames, running = np.zeros(100), np.ones(100, bool)
    while running.any():
        observations, _, ended, _, _ = envs.step(agent.predict(observations)[0])
        frames += 4 * running
        running &= ~ended
    assert 60 <= frames.mean() / 60 <= 180


def test_in_story_buying_beats_never_buying_and_every_upgrade_helps():
    """The expert plays the same 100 episodes in six shops: with nothing on offer, with all, and with each upgrade."""
    sim, agent = raingym.Simulator("RaindropStory-v0"), raingym_agents.make("expert", "RaindropStory-v0")
    on_offer = np.repeat([np.zeros(4), np.ones(4), *np.eye(4)], 100, axis=0)
    (states, seen), running, returns = sim.reset([*range(100)] * 6), np.arange(600), np.zeros(600)
    while len(running):
        seen[:, AT.can_buy_size : AT.can_buy_life + 1] *= on_offer[running]
        states, seen, rewards, ended = sim.step(states, agent.predict(seen)[0])
        returns[running] += rewards
        if ended.any():
            states, seen, running = states[~ended], seen[~ended], running[~ended]
    never, always, *with_each = returns.reshape(6, 100).mean(axis=1)
    assert always >= 1.25 * never
    assert min(with_each) >= 1.05 * never


@pytest.mark.parametrize("name", ["random", "greedy", "expert"])
@pytest.mark.parametrize("continuous", [False, True])
def test_agents_act_within_the_action_space_singly_and_in_batches(env_id, name, continuous):
    continuous = continuous and bool(games.load(env_id).axes)
    agent = raingym_agents.make(name, env_id, continuous=continuous)
    envs = gym.make_vec(env_id, num_envs=2, obs_type=agent.obs_type, continuous=continuous)
    observations, _ = envs.reset(seed=0)
    for _ in range(12):
        actions, state = agent.predict(observations)
        assert (actions in envs.action_space, state is None) == (True, agent.stateless)
        assert agent.predict(observations[0])[0] in envs.single_action_space
        observations = envs.step(actions)[0]


@pytest.mark.parametrize("env_id", ["FloodStorm-v0", "Boomshine-v0"])
def test_a_planner_plays_an_episode_the_same_alone_in_a_batch_or_again(env_id):
    keywords = {"levels": 5} if env_id == "Boomshine-v0" else {"growth_step": 0.15}
    agent = raingym_agents.make("expert", env_id)
    together = raingym.evaluate(agent, env_id, seeds=[1, 2, 1], **keywords).returns
    again = raingym.evaluate(agent, env_id, seeds=[2], **keywords).returns
    alone = raingym.evaluate(raingym_agents.make("expert", env_id), env_id, seeds=[1], **keywords).returns
    assert list(together) == [*alone, *again, *alone]


@pytest.mark.parametrize(
    "keywords", [{"frameskip": 1}, {"frameskip": 7}, {"continuous": True, "max_speed": 1000}, {"puddles": 128}]
)
def test_the_flood_planner_copes_with_other_settings(keywords):
    assert score("expert", "Flood-v0", 2, growth_step=0.08, **keywords) >= 12


def test_the_storm_planner_takes_gems_and_sponges_and_spends_umbrellas():
    stage, agent = (
        Stage("FloodStorm-v0", 3, frameskip=4, obs_type="entities"),
        raingym_agents.make("expert", "FloodStorm-v0"),
    )
    gems = sponges = shelters = 0
    while not stage.over:
        water, level = stage.game.water, stage.game.level
        gems += stage.play(agent.predict(stage.observation)[0])[0] >= 3
        sponges += stage.game.level == level and stage.game.water < water
        shelters += stage.scene.value(flood.SHELTER) > 0
    assert min(gems, sponges) >= 5
    assert shelters > 0


@pytest.mark.parametrize("keywords", [{"continuous": True}, {"frameskip": 1, "fast_forward": False}, {"click_time": 3}])
def test_the_boomshine_search_copes_with_other_settings(keywords):
    assert score("expert", "BoomshineClassic-v0", 4, **keywords) >= 18


def test_the_boomshine_search_picks_the_click_that_the_game_rewards_most():
    """With a click that expires at once, there is only one moment to choose from."""
    sim = raingym.Simulator("BoomshineClassic-v0", obs_type="entities", click_time=1, bubbles=64)
    states, tables = sim.reset(range(8))
    chosen = raingym_agents.make("expert", "BoomshineClassic-v0").predict(tables)[0]
    rewards = sim.rollout(states.repeat(256, axis=0), np.tile(np.arange(1, 257), 8)[:, np.newaxis])[1]
    assert chosen.tolist() == (1 + rewards.reshape(8, 256).argmax(axis=1)).tolist()


def test_an_agent_names_the_observations_that_it_needs():
    agent = raingym_agents.make("expert", "Flood-v0")
    with pytest.raises(ValueError, match="entities"):
        agent.predict(gym.make("Flood-v0").reset()[0])
