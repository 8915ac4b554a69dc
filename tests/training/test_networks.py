"""Our own parts of a policy."""

import inspect

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from sb3_contrib.common.recurrent.type_aliases import RNNStates
from torch.fx.experimental import _config as meta_config
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from helpers.training import CLASSIC, TINY, plan_for, sb3_model
from raingym_agents.training import contrib, networks, threshold
from raingym_agents.training.contrib import QuickLstmPolicy
from raingym_agents.training.muon import MuonAndAdam

pytestmark = pytest.mark.needs("train", "sb3_contrib")


def policy_of(env_id, algo):
    return sb3_model(plan_for(env_id, algo, params=TINY)).policy


def test_the_set_network_heeds_each_thing_but_neither_their_order_nor_the_padding():
    network, envs = (
        policy_of("Raindrop-v0", "ppo-tokens").features_extractor,
        gym.make_vec("Raindrop-v0", 8, obs_type="tokens"),
    )
    envs.reset(seed=0)
    tokens = torch.from_numpy([envs.step([1] * 8)[0] for _ in range(40)][-1])
    counts, features = tokens[:, :, 0].sum(dim=1), network(tokens)
    assert 3 <= counts.min() < counts.max()
    torch.testing.assert_close(network(tokens[:, [0, 2, 1, *range(3, tokens.shape[1])]]), features)
    torch.testing.assert_close(torch.cat([network(each[None]) for each in tokens]), features)
    tokens[:, 1, network.places] += 0.5
    assert (network(tokens) != features).any(dim=1).all()


def test_the_chance_of_a_purchase_does_not_fall_as_the_moves_grow_surer():
    policy, shop = policy_of("RaindropStory-v0", "ppo-masked"), torch.zeros(1, 29)
    with torch.no_grad():
        policy.action_net.scores.bias[:3] = torch.tensor([20.0, 5, 0])
        chances = policy.get_distribution(shop, action_masks=torch.ones(1, 7, dtype=bool)).distribution.probs[0]
    assert chances.tolist() == pytest.approx([1 / 5, 0, 0, *[1 / 5] * 4], abs=0.01)


def test_a_purchase_earns_the_learner_a_bonus_that_is_no_part_of_the_score():
    env = sb3_model(plan_for("RaindropStory-v0", "ppo-masked", params={"n_envs": 2, "rare_action_bonus": 3})).env
    env.set_options({"money": 10, "in_shop": True})
    env.reset()
    assert env.step(np.array([3, 1]))[1].tolist() == [3, 0]
    assert env.unwrapped.core.standing(0).score == 0


def test_masked_ppo_has_the_grid_policy_on_boomshine():
    masked, plain = (policy_of(CLASSIC, algo) for algo in ("ppo-masked", "ppo"))
    torch.testing.assert_close(masked.action_net.state_dict(), plain.action_net.state_dict())


def test_the_quick_lstm_gives_what_sb3_contribs_gives_with_the_observation_beside_it():
    torch.manual_seed(0)
    lstm, features, states = torch.nn.LSTM(3, 4), torch.randn(15, 3), tuple(torch.randn(2, 1, 3, 4))
    for starts in ([0, 10], [5, 7], []):  # in three sequences of five
        arguments = features, states, torch.isin(torch.arange(15), torch.tensor(starts)).float(), lstm
        recalled, following = RecurrentActorCriticPolicy._process_sequence(*arguments)
        due = torch.cat([recalled, features], dim=1), following
        torch.testing.assert_close(QuickLstmPolicy._process_sequence(*arguments), due)


class LikeCuda(TorchDispatchMode):
    """Makes the meta device refuse what CUDA does: an operation that mixes its tensors with the CPU's."""

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        tensors = [each for each in tree_leaves((args, kwargs)) if torch.is_tensor(each)]
        if function is torch.ops.aten._local_scalar_dense.default and tensors[0].is_meta:
            return True if tensors[0].dtype == torch.bool else 2  # it has no values, and any will do
        if "index" not in function.__name__:  # indices may stay on the CPU
            assert len({each.device for each in tensors if each.ndim}) <= 1, function
        return function(*args, **kwargs or {})


def test_every_network_of_ours_runs_and_learns_on_another_device(monkeypatch):
    monkeypatch.setattr(meta_config, "meta_nonzero_assume_all_nonzero", True)
    monkeypatch.setattr(torch.distributions.Distribution, "_validate_args", False)
    few, seen = {"n_envs": 2, "n_steps": 4, "batch_size": 8, "net_arch": [32, 32], "muon": 1}, set()
    for env_id, algo, params in [
        (CLASSIC, "ppo", few | {"policy": "grid"}),
        (CLASSIC, "ppo", few | {"policy": "threshold"}),
        (CLASSIC, "ppo-masked", few),
        (CLASSIC, "dqn", {"buffer_size": 100}),
        ("RaindropStory-v0", "ppo-masked", few),
        ("Raindrop-v0", "ppo-lstm", few),
        ("Raindrop-v0", "ppo-tokens", few),
        ("Raindrop-v0", "ppo-pixels", few | {"cnn_contrast": 1}),
    ]:
        policy = sb3_model(plan_for(env_id, algo, params=params)).policy.to("meta")
        seen |= {kind for module in policy.modules() for kind in type(module).__mro__}
        batch, starts = torch.zeros(2, *policy.observation_space.shape, device="meta"), torch.zeros(2, device="meta")
        with LikeCuda():
            if algo == "dqn":
                outputs = [policy.q_net(batch)]
            elif algo == "ppo-lstm":
                state = (torch.zeros(1, 2, policy.lstm_output_dim, device="meta"),) * 2
                outputs = policy(batch, RNNStates(state, state), starts)[1:3]
            else:
                outputs = policy(batch)[1:]
            sum(each.sum() for each in outputs).backward()
            if algo != "dqn":
                MuonAndAdam(policy.parameters(), muon=1).step()
    ours = {
        kind
        for module in (contrib, networks, threshold)
        for _, kind in inspect.getmembers(module, inspect.isclass)
        if kind.__module__ == module.__name__ and issubclass(kind, torch.nn.Module)
    }
    assert ours - seen == set()
