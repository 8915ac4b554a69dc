"""`fast-ppo` and `pqn`: their gradients, targets and limits. test_learner_contract.py runs them through the trainer."""

import io
import pkgutil
import zipfile

import gymnasium as gym
import numpy as np
import pytest

import raingym
from helpers.training import plan_for
from raingym_agents.training.learners.base import DivergedError
from raingym_agents.training.learners.rollout import Rollout

RAINDROP, STORY, FLOOD = "Raindrop-v0", "RaindropStory-v0", "Flood-v0"
SMALL = {"n_envs": 8, "n_steps": 8, "batch_size": 64, "net_arch": [21, 35]}  # widths that need padding
BOTH = pytest.mark.parametrize("algo", ["fast-ppo", "pqn"])


def learner_of(algo, env_id=RAINDROP, settings=None, seed=0, **params):
    plan = plan_for(env_id, algo, seed, params=SMALL | params, settings=settings or {})
    return pkgutil.resolve_name(plan.spec.learner)(plan)


def learned(learner, steps):
    learner.learn(steps, lambda _: None)
    return learner


def in_torch(network, observations):
    """The network's layers as tensors without their padding, and its outputs. Its weights are made large first."""
    import torch

    random, layers, values = np.random.default_rng(0), [], torch.tensor(observations).double()
    for layer, width in zip(network.layers, network.sizes[1:], strict=True):
        layer[:, :width] = random.normal(0, 0.25, (len(layer), width))
        layers.append(torch.tensor(layer[:, :width]).double().requires_grad_())
        outputs = values @ layers[-1][:-1] + layers[-1][-1]
        values = (torch.nn.functional.layer_norm(outputs, [width], eps=1e-6) if network.layer_norm else outputs).relu()
    return layers, outputs


def assert_same_gradients(network, layers):
    for ours, theirs in zip(network.gradients, layers, strict=True):
        np.testing.assert_allclose(ours[:, : theirs.shape[1]], theirs.grad, atol=2e-5)
        assert theirs.grad.abs().max() > 0.01
        assert not ours[:, theirs.shape[1] :].any()


@pytest.mark.needs("train")
@pytest.mark.parametrize("env_id", [STORY, FLOOD])  # with the value, 8 outputs and 10
def test_ppos_gradients_are_torchs_with_masks_and_clipping(env_id):
    import torch

    learner, random = learner_of("fast-ppo", env_id, ent_coef=0.3, vf_coef=0.7), np.random.default_rng(1)
    count, rows = learner.action_count, np.arange(61)
    observations = random.normal(size=(61, learner.network.sizes[0])).astype(np.float32)
    masks = random.random((61, count)) < 0.7
    layers, outputs = in_torch(learner.network, observations)
    policy = torch.distributions.Categorical(logits=outputs[:, :count].masked_fill(torch.tensor(~masks), -1e30))
    actions = (policy.probs.detach().numpy() * random.random(masks.shape)).argmax(axis=1)
    old = (policy.probs[rows, actions].detach().numpy() * random.uniform(0.6, 1.5, 61)).astype(np.float32)
    advantages, returns = random.normal(size=(2, 61)).astype(np.float32)

    ratios, weights = policy.probs[rows, actions] / torch.tensor(old), torch.tensor(advantages)
    gains = torch.minimum(ratios * weights, ratios.clamp(0.8, 1.2) * weights)
    (-gains + 0.7 * (outputs[:, count] - torch.tensor(returns)) ** 2 - 0.3 * policy.entropy()).mean().backward()
    learner.network.backward(learner.errors(learner.forward(observations, masks), actions, old, advantages, returns))
    assert 5 < (gains < ratios * weights).sum() < 55
    assert_same_gradients(learner.network, layers)


@pytest.mark.needs("train")
def test_pqns_gradients_are_torchs_through_layer_norm():
    import torch

    learner, random = learner_of("pqn", FLOOD, n_steps=16, batch_size=128), np.random.default_rng(1)
    observations = random.normal(size=(99, 42)).astype(np.float32)
    actions, targets = random.integers(9, size=99), random.normal(size=99).astype(np.float32)
    layers, outputs = in_torch(learner.network, observations)
    expected = ((outputs[np.arange(99), actions] - torch.tensor(targets)) ** 2 / 2).mean()
    expected.backward()
    errors, loss = learner.errors(learner.network.forward(observations), actions, targets)
    learner.network.backward(errors)
    assert loss == pytest.approx(expected.item(), rel=1e-5)
    assert_same_gradients(learner.network, layers)


@pytest.mark.needs("train")
@pytest.mark.parametrize("muon_rate", [0, 0.1])
def test_the_optimiser_moves_as_torchs_adam_and_as_the_muon_of_the_long_recipes(muon_rate):
    import torch

    from raingym_agents.training.muon import orthogonalized

    learner, random = learner_of("pqn", learning_rate=0.02, muon_rate=muon_rate), np.random.default_rng(0)
    layer, gradient = learner.network.layers[0][:, :21], learner.network.gradients[0][:, :21]
    by_adam, by_muon, momentum = torch.tensor(layer), torch.tensor(layer[:-1]), 0
    adam = torch.optim.Adam([by_adam], lr=0.01, betas=(0.9, 0.99))
    for _ in range(3):
        gradient[:] = random.normal(size=layer.shape)
        by_adam.grad = torch.tensor(gradient)
        adam.step()
        momentum = 0.9 * momentum + by_adam.grad[:-1]
        by_muon -= 0.05 * orthogonalized(by_adam.grad[:-1] + 0.9 * momentum)
        learner.optimiser.step(0.5)
    np.testing.assert_allclose(layer[:-1], by_muon if muon_rate else by_adam[:-1], atol=1e-5)
    np.testing.assert_allclose(layer[-1], by_adam[-1], atol=1e-6)


def test_a_moment_that_gets_no_gradient_never_becomes_subnormal():
    learner = learner_of("pqn")
    for moment in (moments := [*learner.optimiser.means, *learner.optimiser.squares]):
        moment[:] = 1.18e-38
    learner.optimiser.step(1)
    assert all(((moment == 0) | (moment >= np.finfo(np.float32).tiny)).all() for moment in moments)


class Script(gym.Env):
    """It counts its steps, over all episodes. Step n pays n, and the third ends an episode in the given way."""

    observation_space, action_space = gym.spaces.Box(0, 200, (1,)), gym.spaces.Discrete(2)

    def __init__(self, terminates, truncates):
        self.ending, self.count = (terminates, truncates), 0

    def reset(self, *, seed=None, options=None):
        return np.float32([self.count + 100 * bool(self.count)]), {}

    def step(self, action):
        self.count += 1
        ending = self.ending if self.count == 3 else (False, False)
        return np.float32([self.count]), self.count, *ending, {"score": 6}


def test_the_targets_stop_at_a_termination_and_bootstrap_from_a_truncations_last_observation():
    endings = [(False, False), (True, False), (False, True), (True, True)]
    envs = gym.vector.SyncVectorEnv([lambda each=each: Script(*each) for each in endings], autoreset_mode="SameStep")
    rollout = Rollout(envs, 5, seed=0)

    def value(observations, masks):
        return 8 * observations[:, 0]

    rollout.collect(4, lambda _, observations, masks: (np.zeros(4, int), value(observations, masks)), value)
    # G[t] = r[t] + (3/4 V[t + 1] + 1/4 G[t + 1]) / 2, where r is 1, 2, 3, 4 and V[t + 1] is 8, 16, 24, 32.
    assert rollout.lambda_returns(rollout.rewards, 0.5, 0.25).T.tolist() == [
        [1 + 3 + 9.8125 / 8, 2 + 6 + 14.5 / 8, 3 + 9 + 20 / 8, 4 + 16],
        [1 + 3 + 8.375 / 8, 2 + 6 + 3 / 8, 3, 4 + 16],
        [1 + 3 + 9.875 / 8, 2 + 6 + 15 / 8, 3 + 12, 4 + 16],
        [1 + 3 + 8.375 / 8, 2 + 6 + 3 / 8, 3, 4 + 16],
    ]
    assert list(rollout.recent_scores) == [6, 6, 6]


def test_the_slots_of_a_game_with_a_clock_come_to_show_every_time():
    envs = gym.make_vec(RAINDROP, 400, autoreset_mode="SameStep", duration=400)
    rollout, random = Rollout(envs, 5, seed=0), np.random.default_rng(0)
    for _ in range(50):
        rollout.collect(5, lambda *_: (1, 0), lambda *_: 0)
        rollout.stagger(random)
    times = rollout.observations[-1, :, envs.observation_names.index("time_left")]
    assert all(75 < count < 125 for count in np.histogram(times, 4)[0])
    assert len(rollout.recent_scores) == 100


@BOTH
def test_only_open_actions_are_taken_or_valued_and_only_purchases_earn_the_bonus(algo):
    learner = learner_of(algo, STORY, n_envs=512, n_steps=1, reward_scale=0.5)
    rollout = Rollout(learner.make_envs(512, autoreset_mode="SameStep"), 1, seed=0)
    masks = np.tile(np.arange(7) % 4 == 1, (512, 1))
    learner.network.layers[-1][-1, [0, 6]] = 9
    actions, values = learner.act(0, rollout.observations[0], masks)
    assert set(actions.tolist()) == {1, 5}
    assert not values.any()
    assert set(learner.policy()(rollout.observations[0], masks).tolist()) == {1}
    assert learner.policy().needs_masks
    rollout.actions[0, :2], rollout.rewards[0, :2] = (1, 5), 1
    assert learner.rewards(rollout)[0, :2].tolist() == [0.5, 1.5]


def test_ppo_draws_each_action_with_its_chance():
    learner = learner_of("fast-ppo", n_envs=10_000, noop_logit=np.log(6))
    actions, _ = learner.act(0, np.zeros((10_000, 18), np.float32), None)
    np.testing.assert_allclose(np.bincount(actions) / 10_000, [6 / 8, 1 / 8, 1 / 8], atol=0.015)


def test_pqn_explores_less_in_a_straight_line():
    learner, rates = learner_of("pqn", exploration_fraction=0.5, exploration_final_eps=0.2), []
    learner.learn(256, lambda metrics: rates.append(metrics["rollout/exploration_rate"]))
    assert rates == pytest.approx([1, 0.6, 0.2, 0.2])


@BOTH
def test_a_run_spends_all_the_steps_that_fit_its_budget_and_its_last_update_learns(algo):
    learner, steps, weights = learner_of(algo, batch_size=7), [], []

    def note(_):
        steps.append(learner.steps)
        weights.append(learner.network.layers[0].copy())

    learner.learn(2 * 64 + 15, note)
    assert steps == [64, 128, 136]
    assert (weights[-1] != weights[-2]).any()
    with pytest.raises(ValueError, match="steps must be at least n_envs, which is 8"):
        learner_of(algo, steps=7)


@BOTH
def test_the_seed_decides_a_run_and_the_number_of_threads_does_not(algo):
    first, threaded, other = (
        learned(learner_of(algo, FLOOD, **k), 128).policy().to_bytes() for k in ({}, {"threads": 2}, {"seed": 1})
    )
    assert first == threaded != other


@BOTH
@pytest.mark.parametrize(
    "settings", [{"frame_stack": 3, "max_episode_steps": 5}, {"shared_spaces": True, "num_threads": 2}]
)
def test_the_policy_has_the_outputs_of_the_network_that_learned(algo, settings):
    learner = learned(learner_of(algo, STORY, settings), 128)
    observations = gym.make_vec(STORY, 8, **settings).reset(seed=0)[0]
    expected = learner.network.forward(observations)[:, : learner.action_count]
    np.testing.assert_array_equal(learner.policy().outputs(observations), expected)


@BOTH
def test_a_diverged_run_stops_before_it_reports_the_update(algo):
    learner = learner_of(algo)
    learner.network.layers[-1] *= 1e38
    with pytest.raises(DivergedError, match=f"{algo} diverged by step 64: .* Lower learning_rate"):
        learner.learn(128, lambda _: pytest.fail("It went on"))


def test_a_checkpoint_holds_the_optimiser_and_one_of_another_shape_is_refused():
    first, second = learned(learner_of("pqn"), 128), learner_of("pqn", seed=1)
    with zipfile.ZipFile(io.BytesIO(), "w") as archive:
        first.save(archive)
        second.load(archive)
        with pytest.raises(ValueError, match=r"layer0 has the shape \(19, 32\), and its recipe needs \(19, 16\)"):
            learner_of("pqn", net_arch=[16, 35]).load(archive)
    for learner in (first, second):
        for gradient in learner.network.gradients:
            gradient[:, 0], gradient[:, 1:] = 1, 0
        learner.optimiser.step(1)
    assert first.policy().to_bytes() == second.policy().to_bytes()


@BOTH
def test_a_short_run_learns_to_collect_treasure(algo):
    learner = learned(learner_of(algo, FLOOD, n_envs=64, batch_size=256, net_arch=[32], muon_rate=0.04), 100_000)
    assert (
        raingym.evaluate(learner.policy(), FLOOD, seeds=raingym.VALIDATION_SEEDS[:20]).mean_return > 10
    )  # random: 0.5


@BOTH
@pytest.mark.parametrize(("settings", "able"), [({"continuous": True}, "ppo"), ({"obs_type": "pixels"}, "ppo-pixels")])
def test_other_spaces_are_refused_with_an_algorithm_that_takes_them(algo, settings, able):
    with pytest.raises(ValueError, match=f"se {able}$"):
        plan_for(RAINDROP, algo, settings=settings)
