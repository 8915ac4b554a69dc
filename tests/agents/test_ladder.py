"""`greedy`, `planner`, and the agents that remember."""

import contextlib
import copy

import gymnasium as gym
import numpy as np
import pytest

import raingym
import raingym_agents
from helpers.envs import play, published_report
from helpers.firefly import firefly
from helpers.staging import Stage
from raingym.evaluation.protocol import ladder
from raingym_cli import main

COAST = 1
REMEMBERING = [("planner", "RaindropNight-v0"), ("expert", "RaindropNight-v0"), ("expert", "FloodNight-v0")]


class Forgetful:
    """The same agent, with its memory wiped at every step."""

    stateless = True

    def __init__(self, agent):
        self.agent = agent

    def predict(self, observations):
        return self.agent.predict(observations)[0], None


def returns(name, env_id, episodes, forgetful=False, **keywords):
    agent = raingym_agents.make(name, env_id, **keywords)
    player = Forgetful(agent) if forgetful else agent
    return raingym.evaluate(player, env_id, seeds=range(episodes), obs_type=agent.obs_type, **keywords).returns


def score(*arguments, **keywords):
    return np.mean(returns(*arguments, **keywords))


def test_greedy_scores_as_published_and_stands_between_random_and_the_planner(env_id):
    scores = ladder(env_id)
    assert raingym.evaluate(raingym_agents.make("greedy", env_id), env_id).mean_return == pytest.approx(
        scores["greedy"]
    )
    assert scores["random"] < scores["greedy"] < scores["expert"] <= scores.get("planner", scores["expert"])


@pytest.mark.parametrize("env_id", ["Raindrop-v0", "RaindropNight-v0", "FloodNight-v0", "BoomshineClassic-v0"])
def test_greedy_plays_the_same_with_continuous_actions(env_id):
    assert returns("greedy", env_id, 3, continuous=True, max_episode_steps=300) == returns(
        "greedy", env_id, 3, max_episode_steps=300
    )


@pytest.mark.parametrize("frameskip", [1, 4, 60])
def test_greedy_clicks_before_its_click_expires_however_cold_the_field(frameskip):
    agent = raingym_agents.make("greedy", "BoomshineClassic-v0", frameskip=frameskip)
    stage = Stage("BoomshineClassic-v0", options={"bubbles": [[320, 320, 0, 0]]}, frameskip=frameskip)
    while not stage.over:
        stage.play(agent.predict(stage.observation)[0])
    assert stage.game.score == 1


@pytest.mark.parametrize(
    ("env_id", "keywords", "lead"),
    [
        ("Raindrop-v0", {"duration": 3600}, 1.12),
        ("RaindropStory-v0", {"games": 3, "price": 3, "thicken_frames": 300, "speedup": 8}, 1.5),
        ("Raindrop-v0", {"duration": 1200, "frameskip": 1, "continuous": True}, 1.05),
        ("Raindrop-v0", {"duration": 2400, "frameskip": 7, "repeat_action_probability": 0.25}, 1.05),
        ("Raindrop-v0", {"duration": 2400, "min_gap": 15, "max_gap": 15, "gravity": 0.02, "min_speed": 0.5}, 1.2),
        ("Raindrop-v0", {"duration": 2400, "lightning_rate": 0.02, "thrust": 2}, 1.05),
        ("Raindrop-v0", {"duration": 2400, "randomize": {"stun_frames": (0, 200), "gravity": (0.02, 0.2)}}, 1.05),
    ],
)
def test_raindrops_planner_is_well_ahead_of_the_expert(env_id, keywords, lead):
    assert score("planner", env_id, 3, **keywords) >= lead * score("expert", env_id, 3, **keywords)


def test_raindrops_planner_plays_the_published_episodes_as_published():
    published = published_report("RaindropSurvival-v0", "planner")
    played = raingym.evaluate(raingym_agents.make("planner", published["id"]), published["id"], episodes=4)
    assert played.returns == published["returns"][:4], "a changed planner needs its scores measured again"


def catches(name, drops, strike_at=10_000):
    """An agent's score under a sky of drops, given as (x, y, speed)."""
    agent, state = raingym_agents.make(name, "Raindrop-v0"), None
    stage = Stage("Raindrop-v0", frameskip=4, obs_type=agent.obs_type, lightning_rate=0, min_gap=600, max_gap=600)
    game, count = stage.game, len(drops)
    game.drop_x[:count], game.drop_y[:count], game.drop_speed[:count] = np.transpose(drops)
    game.drop_count, game.strike_at = count, strike_at
    stage.play(COAST)
    while game.drop_count:
        action, state = agent.predict(stage.observation, state)
        stage.play(action)
    return game.score


def test_the_planner_lets_the_first_drop_go_to_catch_the_next_two():
    drops = [(100, 380, 4), (560, 360, 4), (580, 330, 4)]
    assert (catches("expert", drops), catches("planner", drops)) == (1, 2)


def test_the_planner_heeds_a_warning_and_is_struck_under_the_drop():
    assert [catches(name, [(540, 260, 4)], strike_at=34) for name in ("greedy", "planner")] == [0, 1]


@pytest.mark.parametrize("nonsense", [0, np.nan, np.inf, -1e30, 1e9])
def test_the_planner_survives_a_table_that_no_game_could_make(nonsense):
    agent = raingym_agents.make("planner", "Raindrop-v0")
    table = play(gym.make_vec("Raindrop-v0", 1, obs_type="entities"), 40)[-1][0][0]
    tables = np.repeat(table[np.newaxis], table.shape[1] - 1, axis=0)
    for column, each in enumerate(tables, 1):  # all but the kinds
        each[:, column] = nonsense
    assert set(agent.predict(tables, agent.predict(tables)[1])[0]) <= {0, 1, 2}


def test_the_planner_loses_nothing_by_night():
    assert returns("planner", "RaindropNight-v0", 2, duration=2400) == returns(
        "planner", "Raindrop-v0", 2, duration=2400
    )


def test_classics_planner_finds_at_least_the_experts_click():
    gains = np.subtract(*(returns(name, "BoomshineClassic-v0", 4) for name in ("planner", "expert")))
    assert gains.min() >= 0 < gains.max()


def test_raindrops_night_expert_keeps_up_with_any_frameskip():
    keywords = {"duration": 1200, "randomize": {"frameskip": (3, 8)}}
    assert score("expert", "RaindropNight-v0", 8, **keywords) >= 0.95 * score("expert", "Raindrop-v0", 8, **keywords)


def test_the_night_experts_keep_their_daylight_scores():
    for night in ("RaindropNight-v0", "FloodNight-v0"):
        assert ladder(night)["expert"] >= 0.85 * ladder(night.replace("Night", ""))["expert"]


@pytest.mark.parametrize(
    ("night", "episodes", "keywords"),
    [("RaindropNight-v0", 8, {"duration": 1200}), ("FloodNight-v0", 1, {"max_episode_steps": 150})],
)
def test_with_its_memory_wiped_a_night_expert_loses_half(night, episodes, keywords):
    assert score("expert", night, episodes, True, **keywords) <= 0.5 * score("expert", night, episodes, **keywords)


@pytest.mark.parametrize("keywords", [{"repeat_action_probability": 0.1}, {"continuous": True}, {"frameskip": 7}])
def test_floods_night_expert_plans_again_in_the_dark_from_its_map(keywords):
    keywords = {"max_episode_steps": 130, "growth": 0.02, "growth_step": 0.01, "puddles": 10, **keywords}
    assert score("expert", "FloodNight-v0", 1, **keywords) >= 0.85 * score("expert", "Flood-v0", 1, **keywords) > 10


@pytest.mark.parametrize(("name", "env_id"), REMEMBERING)
def test_all_memory_is_in_the_state_and_episode_start_wipes_just_its_rows(name, env_id):
    agent, fresh = (raingym_agents.make(name, env_id) for _ in range(2))
    envs = gym.make_vec(env_id, 2, obs_type=agent.obs_type)
    (observations, _), state, mattered = envs.reset(options={"episode_seed": [1, 1]}), None, False
    for step in range(60):
        before = copy.deepcopy(state)
        actions, following = agent.predict(observations, state, np.array([step == 0] * 2))
        if step % 6 == 5:
            wiped = fresh.predict(observations[1])[0]
            assert fresh.predict(observations, state, np.array([False, True]))[0].tolist() == [actions[0], wiped]
            assert all(np.array_equal(*pair) for pair in zip(state, before, strict=True))
            mattered |= wiped != actions[1]
        observations, state = envs.step(actions)[0], following
    assert mattered


def test_floods_night_expert_drops_its_map_at_a_reset_that_it_was_not_told_of():
    agent, state = raingym_agents.make("expert", "FloodNight-v0"), None
    env = gym.make("FloodNight-v0", obs_type="entities")
    for seed in range(4):
        observation, _ = env.reset(seed=seed)
        state = agent.predict(observation, state)[1]
        np.testing.assert_array_equal(state[0], agent.predict(observation)[1][0])


@pytest.mark.parametrize(("name", "env_id"), REMEMBERING)
def test_a_state_or_starts_for_another_batch_are_refused(name, env_id):
    agent = raingym_agents.make(name, env_id)
    observations, _ = gym.make_vec(env_id, 3, obs_type=agent.obs_type).reset(seed=0)
    state = agent.predict(observations)[1]
    for wrong in (state, "memory", (1, 2)):
        with pytest.raises(ValueError, match="last returned for a batch of 2"):
            agent.predict(observations[:2], wrong)
    with pytest.raises(ValueError, match="so 3, not 2"):
        agent.predict(observations, state, [True, False])


@pytest.mark.parametrize("base", ["RaindropNight-v0", "BoomshineClassic-v0"])
def test_a_variant_has_its_bases_agents_at_its_own_settings(base):
    raingym.register("Slow-v0", base=base, frameskip=8)
    assert raingym_agents.names("Slow-v0") == raingym_agents.names(base)
    for name in raingym_agents.names(base):
        wanted = returns(name, base, 1, frameskip=8, max_episode_steps=150)
        assert returns(name, "Slow-v0", 1, max_episode_steps=150) == wanted


def test_somebody_elses_game_has_only_random_and_its_own_agents(tmp_path):
    firefly(tmp_path)
    assert raingym_agents.names("Firefly-v0") == ("random", "expert")
    for name in ("greedy", "planner", "ppo"):
        with pytest.raises(ValueError, match=f"Firefly-v0 has no {name} agent, only random"):
            raingym_agents.make(name, "Firefly-v0")


def test_the_list_names_each_ids_agents_and_gives_their_scores(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    raingym.register("Mine-v0", base="Flood-v0", puddles=5)
    for arguments in ([], ["Flood-v0"], ["Mine-v0"]):
        with contextlib.suppress(SystemExit):
            main(["list", *arguments])
    printed = capsys.readouterr().out
    assert printed.count("random, greedy, expert, planner") == len(raingym.IDS) + 1
    assert printed.count("Mean scores") == 1
    assert "random 0.5, greedy 43.6, ppo 60.5, expert 91.3" in printed
