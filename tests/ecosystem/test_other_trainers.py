"""TorchRL and Tianshou. No extra installs them, so these tests run only where someone has."""

import runpy

import gymnasium as gym
import numpy as np
import pytest

import raingym
from helpers.envs import ROOT

RAINDROP = "Raindrop-v0"
SHORT = {"duration": 8, "goal": 1}  # two steps


def example(name):
    return runpy.run_path(str(ROOT / "examples" / f"{name}_ppo.py"))


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=pytest.mark.needs(name)) for name in ("torchrl", "tianshou")]
)
def test_the_example_learns(name):
    policy = example(name)["train"](RAINDROP, 200_000)
    report = raingym.evaluate(policy, RAINDROP, batched=True)
    print(report)
    assert report.normalized > 0.5


@pytest.mark.needs("torchrl")
@pytest.mark.parametrize("mode", ["Disabled", "SameStep"])
def test_torchrl_plays_on_through_the_ends_of_episodes(mode):
    from torchrl.envs import GymWrapper

    env = GymWrapper(gym.make_vec(RAINDROP, 3, autoreset_mode=mode, **SHORT), categorical_action_encoding=True)
    rollout = env.rollout(4, break_when_any_done=False)
    assert rollout["next", "done"][0, :, 0].tolist() == [False, True, False, True]
    assert (rollout["observation"][:, 2, 16] > rollout["next", "observation"][:, 1, 16]).all()  # the clock is reset


@pytest.mark.needs("torchrl")
def test_torchrls_own_keyword_sets_the_frame_skip():
    from torchrl.envs import GymEnv

    assert GymEnv(RAINDROP, frame_skip=4)._env.unwrapped.settings["frameskip"] == 4


@pytest.mark.needs("tianshou")
def test_tianshous_collector_sees_whole_episodes():
    from tianshou.algorithm.modelfree.reinforce import DiscreteActorPolicy
    from tianshou.data import Collector, VectorReplayBuffer
    from tianshou.utils.net.common import Net

    envs = example("tianshou")["TianshouBatch"](RAINDROP, 3, **SHORT)
    policy = DiscreteActorPolicy(actor=Net(state_shape=18, action_shape=3), action_space=envs.action_space)
    collected = Collector(policy, envs, VectorReplayBuffer(12, 3)).collect(n_step=12, reset_before_collect=True)
    np.testing.assert_array_equal(collected.lens, [2] * 6)
