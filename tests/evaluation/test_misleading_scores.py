"""A score is never reported as a test that it was not."""

import gymnasium as gym
import numpy as np
import pytest

import raingym
from raingym.evaluation.learning_wrappers import REASON
from raingym_agents.sweeps import sweep, transfer
from raingym_agents.training.recipes.planning import Request
from raingym_agents.training.runs import run_files, trainer

pytestmark = pytest.mark.filterwarnings("error:.*(palette|wrapper)")

RAINDROP, CLASSIC = "Raindrop-v0", "BoomshineClassic-v0"


def report_under(wrap, env_id=RAINDROP, batched=False, **keywords):
    coast = (lambda _: [1] * 4) if batched else (lambda _: 1)
    return raingym.evaluate(coast, env_id, episodes=4, max_episode_steps=100, wrap=wrap, batched=batched, **keywords)


def with_statistics(frozen):
    def wrap(env):
        env = gym.wrappers.NormalizeObservation(env)
        env.obs_rms.count, env.update_running_mean = 1000, not frozen
        return env

    return wrap


def running_mean(env):
    seen = []

    def centred(observation):
        seen.append(observation)
        return observation - np.mean(seen, axis=0)

    return gym.wrappers.TransformObservation(env, centred, None)


def running_maximum(env):
    most = np.full(env.observation_space.shape, 0.01)
    return gym.wrappers.TransformObservation(env, lambda seen: {"a": seen / np.maximum(most, seen, out=most)}, None)


def noise(env):
    rng = np.random.default_rng(0)
    return gym.wrappers.TransformObservation(env, lambda seen: seen + rng.normal(size=seen.shape), None)


class Exploring(gym.ActionWrapper):
    """It overrules the agent until its schedule has run out."""

    steps = 0

    def action(self, action):
        self.steps += 1
        return action if self.steps > 50 else 2


class Drifting(gym.Wrapper):
    """A plain wrapper that changes only actions, and only after the opening of the first episode that it sees."""

    episodes = 0

    def reset(self, **keywords):
        self.episodes, self.steps = self.episodes + 1, 0
        return self.env.reset(**keywords)

    def step(self, action):
        self.steps += 1
        return self.env.step(2 if self.steps > 30 and self.episodes == 1 else action)


def one_slip():
    """Rare noise, which happens to strike the opening of one episode and not its repeats."""
    slips = iter([2])
    return lambda env: gym.wrappers.TransformAction(halved(env), lambda action: next(slips, action), None)


def halved(env):
    return gym.wrappers.TransformObservation(env, lambda seen: seen / 2, None)


@pytest.mark.parametrize(
    ("wrap", "env_id"),
    [
        (gym.wrappers.NormalizeObservation, RAINDROP),
        (gym.wrappers.vector.NormalizeObservation, RAINDROP),
        (with_statistics(frozen=False), CLASSIC),  # whose episodes last one step here
        (running_mean, RAINDROP),
        (running_mean, CLASSIC),
        (running_maximum, RAINDROP),
        (Drifting, RAINDROP),
        (lambda env: gym.wrappers.RecordEpisodeStatistics(Exploring(env)), RAINDROP),
    ],
)
@pytest.mark.parametrize("batched", [False, True])
def test_a_wrapper_that_learns_is_warned_of_and_off_protocol(wrap, env_id, batched):
    with pytest.warns(UserWarning, match="kept learning .*update_running_mean"):
        assert REASON in report_under(wrap, env_id, batched).off_protocol


@pytest.mark.parametrize(
    "wrap",
    [
        with_statistics(frozen=True),
        noise,
        one_slip(),
        lambda env: gym.wrappers.StickyAction(env, 0.25),
        gym.wrappers.NormalizeReward,
        lambda env: gym.wrappers.FrameStackObservation(env, 3),
        lambda env: gym.wrappers.TransformObservation(env, str, None),
    ],
)
def test_a_wrapper_that_is_frozen_noisy_or_remembers_one_episode_is_not(wrap):
    assert REASON not in report_under(wrap).off_protocol


@pytest.mark.parametrize(("inner", "resets"), [(gym.Wrapper, 1), (halved, 2)])
def test_a_log_gains_no_episode_from_the_check_and_is_spared_it_if_nothing_is_changed(inner, resets):
    logs = []

    class Log(gym.wrappers.RecordEpisodeStatistics):
        def reset(self, **keywords):
            logs.append(self)
            return super().reset(**keywords)

    report_under(lambda env: Log(inner(env)))
    assert [log.episode_count for log in logs] == [1] * 4 * resets


class LateStart(gym.Wrapper):
    def reset(self, **keywords):
        info = self.env.reset(**keywords)[1]
        return self.env.step(1)[0], info


@pytest.mark.parametrize("wrap", [noise, LateStart])
def test_the_check_adds_no_replay(wrap):
    assert len(raingym.record(lambda _: 1, RAINDROP, seeds=[1, 2], max_episode_steps=3, wrap=wrap)) == 2


@pytest.mark.parametrize("obs_type", ["vector", "entities", "tokens"])
def test_a_palette_that_cannot_be_seen_is_warned_of_and_not_reported(obs_type):
    with pytest.warns(UserWarning, match="tests no colours"):
        assert report_under(None, obs_type=obs_type, palette="held_out") == report_under(None, obs_type=obs_type)


def test_a_sweep_scores_no_palette_for_an_agent_that_sees_no_pixels(tmp_path):
    plans = sweep.plans([CLASSIC], ["random", "ppo", "ppo-pixels"], [0], Request())[0]
    changes = [{"palette": "held_out"}, {"frameskip": 2}]
    with pytest.warns(UserWarning, match="leaves out random, ppo$"):
        transfer.check(plans, changes)
    trainer.perform(plans[0], tmp_path)
    transfer.score(sweep.Job(plans[0], tmp_path), changes)
    assert list(run_files.read_result(tmp_path).also) == ["frameskip=2"]
