import copy
import json
import statistics

import gymnasium as gym
import numpy as np
import pytest

import raingym
import raingym_agents
from raingym_cli import main

SHORT = {"duration": 600, "goal": 5}
RAINDROP = "Raindrop-v0"
RULES = {
    "Raindrop-v0": "78a069b5f1d65983",
    "RaindropSurvival-v0": "596eea72c0fc59dc",
    "RaindropStory-v0": "54dfb89695c82ed2",
    "Flood-v0": "8a3bcc96b653b9e5",
    "FloodStorm-v0": "c153c132294e5137",
    "Boomshine-v0": "96cb5bd072b2c004",
    "BoomshineClassic-v0": "fd01db2e2e75b51b",
    "RaindropNight-v0": "825f43e11b9ee06a",
    "FloodNight-v0": "ed07869c6902b880",
}


def chase(observation):
    return 1 + int(np.sign(observation[0] - observation[11]))


def by_hand(env_id, act, seed, **settings):
    env = gym.make(env_id, **settings)
    observation, _ = env.reset(options={"episode_seed": seed})
    total, steps, ended = 0, 0, False
    while not ended:
        observation, reward, ended, _, _ = env.step(act(observation))
        total, steps = total + reward, steps + 1
    return total, steps


def test_the_test_seeds_lie_beyond_training():
    assert range(2**52, 2**52 + 10_000) == raingym.TEST_SEEDS


def test_episodes_of_unequal_length_are_each_played_once_to_their_end():
    report = raingym.evaluate(chase, "RaindropSurvival-v0", episodes=4, lives=2)
    expected = [by_hand("RaindropSurvival-v0", chase, seed, lives=2) for seed in raingym.TEST_SEEDS[:4]]
    assert list(zip(report.returns, report.lengths, strict=True)) == expected
    assert len(set(report.lengths)) > 1
    assert report.seeds == list(raingym.TEST_SEEDS[:4])


def test_std_return_is_the_sample_standard_deviation_and_0_for_one_episode():
    several, one = (raingym.evaluate(chase, RAINDROP, episodes=count, **SHORT) for count in (5, 1))
    assert several.std_return == pytest.approx(statistics.stdev(several.returns))
    assert one.std_return == 0 < several.std_return


def test_a_function_a_batched_function_and_predict_score_alike():
    class Predicts:
        def predict(self, observations, deterministic=False):
            assert deterministic
            return np.array([chase(each) for each in observations]), None

    plain = raingym.evaluate(chase, RAINDROP, episodes=3, **SHORT)
    assert plain == raingym.evaluate(Predicts(), RAINDROP, episodes=3, **SHORT)
    assert plain == raingym.evaluate(lambda many: [*map(chase, many)], RAINDROP, episodes=3, batched=True, **SHORT)


def test_more_episodes_than_one_batch_holds():
    report = raingym.evaluate(lambda _: 137, "BoomshineClassic-v0", episodes=300)
    assert report.seeds == list(raingym.TEST_SEEDS[:300])
    assert report.returns[-1] == by_hand("BoomshineClassic-v0", lambda _: 137, raingym.TEST_SEEDS[299])[0]


@pytest.mark.parametrize("stateless", [True, False])
def test_only_a_stateless_agent_is_spared_the_ended_episodes(stateless):
    sizes = []

    class Counts:
        def predict(self, observations):
            sizes.append(len(observations))
            return np.ones(len(observations), int), None

    Counts.stateless = stateless
    report = raingym.evaluate(Counts(), "RaindropSurvival-v0", episodes=5, lives=1)
    assert sum(sizes) == (sum(report.lengths) if stateless else 5 * max(report.lengths))


def test_a_recurrent_agent_gets_its_state_back_and_a_masked_one_its_masks():
    seen = []

    class Remembers:
        def predict(self, observations, state=None, episode_start=None, deterministic=False, action_masks=None):
            seen.append((state, episode_start.tolist(), action_masks.shape))
            return np.ones(2, int), (state or 0) + 1

    raingym.evaluate(Remembers(), "RaindropStory-v0", episodes=2, max_episode_steps=2)
    assert seen == [(None, [True, True], (2, 7)), (1, [False, False], (2, 7))]


@pytest.mark.parametrize(
    "keywords",
    [{"obs_type": "entities"}, {"obs_type": "pixels", "grayscale": True}, {"continuous": True}, {"thrust": 0.5}],
)
def test_any_observation_and_action_type_is_on_protocol(keywords):
    click = np.array([0, 0, 1], np.float32) if "continuous" in keywords else 137
    env_id, action = (RAINDROP, 1) if "thrust" in keywords else ("BoomshineClassic-v0", click)
    report = raingym.evaluate(lambda many: [action] * len(many), env_id, batched=True, **keywords)
    assert (report.on_protocol, report.off_protocol, report.episodes) == (True, [], 100)


@pytest.mark.parametrize(
    ("keywords", "reason"),
    [
        ({"frameskip": 2}, "frameskip=2, not 4"),
        ({"episodes": 7}, "episodes=7, not 100"),
        ({"seeds": range(100)}, "the seeds are not the first of TEST_SEEDS"),
        ({"max_episode_steps": 1, "fast_forward": False}, "100 of the episodes were cut short"),
    ],
)
def test_a_departure_from_the_protocol_is_marked(keywords, reason):
    report = raingym.evaluate(lambda _: 137, "BoomshineClassic-v0", **keywords)
    assert not report.on_protocol
    assert reason in report.off_protocol
    assert f"off-protocol: {reason}" in str(report)


def test_a_wrapper_that_changes_a_setting_is_marked():
    def easier(env):
        env.unwrapped.configure(catcher_radius=60)
        return env

    report = raingym.evaluate(chase, RAINDROP, episodes=1, wrap=easier, **SHORT)
    assert "catcher_radius=60.0, not 30.0" in report.off_protocol


@pytest.mark.parametrize("wrappers", [gym.wrappers, gym.wrappers.vector])
def test_wrappers_shape_what_the_agent_sees_but_not_its_score(wrappers):
    def wrap(env):
        return wrappers.TransformReward(
            wrappers.TransformObservation(env, np.negative, None), lambda reward: 9 * reward
        )

    wrapped = raingym.evaluate(lambda seen: chase(-seen), RAINDROP, episodes=3, wrap=wrap, **SHORT)
    assert wrapped == raingym.evaluate(chase, RAINDROP, episodes=3, **SHORT)


def test_the_action_type_is_taken_from_the_agent():
    agent = raingym_agents.make("kinematic", RAINDROP, continuous=True)
    assert raingym.evaluate(agent, RAINDROP, episodes=1, **SHORT).continuous


@pytest.mark.parametrize(
    ("agent", "keywords", "message"),
    [
        (chase, {"episodes": 0}, "episodes must be"),
        (chase, {"episodes": 10**9}, "from 1 to 10,000"),
        (chase, {"seeds": []}, "seeds must hold"),
        (chase, {"seeds": range(10**15)}, "seeds must hold"),
        (chase, {"seeds": 3}, "seeds must be a list"),
        (chase, {"seeds": [1, -2]}, "Each of seeds"),
        (chase, {"seeds": [1, 2], "episodes": 3}, "does not match"),
        (chase, {"gravty": 1}, "Did you mean 'gravity'"),
        (lambda _: 3, {}, "action"),
        (lambda _: 1, {"batched": True}, "got 100 observations"),
        ("expert", {}, "raingym_agents.make"),
        (5, {}, "must have predict"),
    ],
)
def test_bad_input_is_named(agent, keywords, message):
    with pytest.raises((ValueError, TypeError, FileNotFoundError), match=message):
        raingym.evaluate(agent, RAINDROP, **keywords)


def test_an_agent_for_another_game_is_refused():
    with pytest.raises(ValueError, match="This agent's actions are Discrete"):
        raingym.evaluate(raingym_agents.make("random", "Flood-v0"), RAINDROP)


def test_the_command_prints_the_reports_attributes(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["eval", RAINDROP, "--agent", "kinematic", "--episodes", "3", "--json", "--set", "frameskip=8"])
    printed = json.loads(capsys.readouterr().out)
    report = raingym.evaluate(raingym_agents.make("kinematic", RAINDROP), RAINDROP, episodes=3, frameskip=8)
    assert printed == json.loads(json.dumps({key: getattr(report, key) for key in vars(report)}))
    assert printed["mean_return"] == np.mean(printed["returns"])


@pytest.mark.parametrize("wrap", [None, gym.Wrapper, gym.vector.VectorWrapper])
def test_a_report_has_the_keywords_that_were_not_at_their_defaults(wrap):
    given = {"frame_stack": 3, "max_episode_steps": 2, "thrust": 1, "obs_type": ("vector", "entities")}
    unreported = {"frameskip": 4, "grayscale": False, "num_threads": 2}
    report = raingym.evaluate(lambda _: 1, RAINDROP, episodes=1, wrap=wrap, **unreported, **given)
    assert report.keywords == {**given, "obs_type": ["vector", "entities"]}


def test_the_fingerprint_of_each_released_id_never_changes(env_id):
    assert raingym.evaluate(lambda _: 0, env_id, episodes=1, max_episode_steps=1, frameskip=2).rules == RULES[env_id]


def meddler(base, at_reset=None, at_step=None):
    """A wrapper, single or vector, that changes the reset's options or does something before its second step."""

    class Meddler(base):
        steps = 0

        def reset(self, *, seed=None, options=None):
            self.options = {**options, **(at_reset or {})}
            return self.env.reset(seed=seed, options=self.options)

        def step(self, action):
            self.steps += 1
            if at_step and self.steps == 2:
                at_step(self)
            return self.env.step(action)

    return Meddler


@pytest.mark.parametrize("base", [gym.Wrapper, gym.vector.VectorWrapper])
@pytest.mark.parametrize(
    ("meddling", "reason"),
    [
        ({"at_reset": {"upgrades": {"size": 4}}}, "the reset option upgrades was passed"),
        ({"at_reset": {"episode_seed": raingym.TEST_SEEDS[0]}}, "1 of the episodes repeated a seed"),
        ({"at_step": lambda env: env.unwrapped.set_state(env.unwrapped.get_state(), 1)}, "a state was restored"),
        ({"at_step": lambda env: env.env.reset(options=env.options)}, "the game was reset after play had begun"),
        ({"at_step": lambda env: setattr(env, "env", copy.deepcopy(env.env))}, "the env was replaced"),
    ],
)
def test_whatever_a_wrapper_does_to_the_game_is_a_reason(base, meddling, reason):
    def reasons(**meddling):
        wrap = meddler(base, **meddling)
        return raingym.evaluate(chase, "RaindropStory-v0", episodes=2, max_episode_steps=3, wrap=wrap).off_protocol

    assert set(reasons(**meddling)) - set(reasons()) == {reason}


def test_a_wrapper_cannot_swap_in_another_id():
    with pytest.raises(ValueError, match="must wrap the Raindrop-v0 env"):
        raingym.evaluate(chase, RAINDROP, episodes=1, wrap=lambda _: gym.make("RaindropSurvival-v0"))


@pytest.mark.parametrize("kind", [dict, tuple])
def test_a_function_gets_dict_and_tuple_observations_one_by_one(kind):
    def pack(seen):
        return {0: seen} if kind is dict else (seen,)

    def single(env):
        return gym.wrappers.TransformObservation(env, pack, None)

    class Vector(gym.vector.VectorObservationWrapper):
        observations = staticmethod(pack)

    expected = raingym.evaluate(chase, "RaindropSurvival-v0", episodes=3, lives=1)
    for wrap in (single, Vector):
        assert raingym.evaluate(lambda seen: chase(seen[0]), expected.id, episodes=3, lives=1, wrap=wrap) == expected
