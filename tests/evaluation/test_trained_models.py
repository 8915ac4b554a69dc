"""A model scores in `evaluate` what it scores in the `VecEnv` that it was trained in, or the user is told why not."""

import json
import re
import sys
import types
import warnings

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import ARS, QRDQN, TQC, TRPO, CrossQ, MaskablePPO, RecurrentPPO
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3 import A2C, DQN, PPO, SAC, TD3
from stable_baselines3.common.callbacks import CheckpointCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize, VecTransposeImage

import raingym
import raingym_agents
from helpers.states import run_command
from raingym.policies.agents import as_policy
from raingym.policies.env_keywords import with_keywords
from raingym.policies.preprocessing import fitted
from raingym.policies.sb3.files import load
from raingym_cli.options import parse_assignments

pytestmark = [pytest.mark.needs("train", "sb3_contrib"), pytest.mark.filterwarnings("error:.*(agent|model|trained)")]

RAINDROP, STORY = "Raindrop-v0", "RaindropStory-v0"
SEEDS, STEPS = [5, 6], 12
BRISK = {"frameskip": 12}  # so that drops are in sight within a few steps
BRIEFLY = ("--episodes=1", "--set=max_episode_steps=1", "--set=frameskip=12")
GRAY = {"obs_type": "pixels", "pixel_size": 36, "grayscale": True}
COLOUR = {"obs_type": "pixels", "pixel_size": 36}
ON_POLICY, OFF_POLICY = {"n_steps": 4, "batch_size": 8}, {"buffer_size": 20}
ALGORITHMS = {
    "ppo": (PPO, {**ON_POLICY, "n_epochs": 1}),
    "ppo-sde": (PPO, {**ON_POLICY, "n_epochs": 1, "use_sde": True}),
    "a2c": (A2C, {"n_steps": 4}),
    "trpo": (TRPO, {**ON_POLICY, "n_critic_updates": 1, "cg_max_steps": 1}),
    "masked": (MaskablePPO, {**ON_POLICY, "n_epochs": 1}),
    "lstm": (RecurrentPPO, {**ON_POLICY, "n_epochs": 1}),
    "ars": (ARS, {"n_delta": 1}),
    "dqn": (DQN, OFF_POLICY),
    "qrdqn": (QRDQN, OFF_POLICY),
    "sac-sde": (SAC, {**OFF_POLICY, "use_sde": True}),
    "td3": (TD3, OFF_POLICY),
    "tqc": (TQC, OFF_POLICY),
    "crossq": (CrossQ, OFF_POLICY),
}
CONTINUOUS = ("ppo-sde", "sac-sde", "td3", "tqc", "crossq")
LAYERS = {
    "stack": lambda venv: VecFrameStack(venv, 3),
    "stack_first": lambda venv: VecFrameStack(venv, 2, channels_order="first"),
    "normalize": VecNormalize,
    "rewards": lambda venv: VecNormalize(venv, norm_obs=False),
    "normalize_near": lambda venv: VecNormalize(venv, norm_obs_keys=["near"]),
    "transpose": VecTransposeImage,
}


def env_keywords(agent, env_id, given):
    return with_keywords(as_policy(agent), env_id, given).env_keywords


def as_dict(env):
    space = gym.spaces.Dict(near=gym.spaces.Box(-16, 16, (14,)), whole=env.observation_space)
    return gym.wrappers.TransformObservation(env, lambda seen: {"near": seen[:14], "whole": seen}, space)


def trained(algo, layers="", env_id=RAINDROP, callback=None, wrap=None, **keywords):
    """A model that has been through `learn`, with weights wild enough that any change in what it sees shows."""
    keywords = {**BRISK, **keywords, "continuous": algo in CONTINUOUS}
    if wrap:
        venv = make_vec_env(lambda: wrap(gym.make(env_id, max_episode_steps=STEPS, **keywords)), len(SEEDS))
    else:
        venv = raingym.make_sb3_env(env_id, len(SEEDS), max_episode_steps=STEPS, **keywords)
    for layer in layers.split():
        venv = LAYERS[layer](venv)
    (algorithm, arguments), network = ALGORITHMS[algo], {"net_arch": [8]}
    policy = "MultiInput" if wrap is as_dict else "Mlp"
    if algo == "lstm":
        policy, network = f"{policy}Lstm", {**network, "lstm_hidden_size": 8}
    model = algorithm(f"{policy}Policy", venv, policy_kwargs=network, seed=0, **arguments).learn(16, callback)
    for weights in model.policy.parameters():
        torch.nn.init.normal_(weights, std=weights.shape[-1] ** -0.5 if weights.ndim > 1 else 0.01)
    return model


def in_its_own_env(model):
    """The plain loop: each episode's score, its actions, and what the policy's network was shown."""
    venv, state, starts, actions = model.get_env(), None, np.ones(len(SEEDS), bool), []
    if statistics := model.get_vec_normalize_env():
        statistics.training = False
    venv.set_options([{"episode_seed": seed} for seed in SEEDS])
    observations = venv.reset()
    for _ in range(STEPS):
        masks = {"action_masks": get_action_masks(venv)} if isinstance(model, MaskablePPO) else {}
        action, state = model.predict(observations, state, starts, deterministic=True, **masks)
        observations, _, starts, infos = venv.step(action)
        actions.append(action)
    return [info["score"] for info in infos], np.swapaxes(actions, 0, 1)


def actions_of(agent, env_id=RAINDROP, **keywords):
    replays = raingym.record(agent, env_id, seeds=SEEDS, max_episode_steps=STEPS, **BRISK, **keywords)
    return np.array([replay.actions for replay in replays])


def save(model, folder):
    model.save(folder / "model")
    if statistics := model.get_vec_normalize_env():
        statistics.save(folder / "vec_normalize.pkl")


@pytest.fixture
def shown(monkeypatch):
    """Every batch that a policy's network is given. Actions alone could agree by luck."""
    from stable_baselines3.common.policies import BaseModel

    batches, original = [], BaseModel.obs_to_tensor

    def noting(policy, observation):
        tensor, vectorized = original(policy, observation)
        parts = [tensor[key] for key in sorted(tensor)] if isinstance(tensor, dict) else [tensor]
        batches.append(np.hstack([part.flatten(1) for part in parts]))
        return tensor, vectorized

    monkeypatch.setattr(BaseModel, "obs_to_tensor", noting)
    return batches


# The off-policy algorithms cannot learn with VecNormalize inside a stack.
CHAINS = ("", "stack", "normalize", "normalize stack", "stack normalize", "rewards")
MATRIX = [
    *(
        (algo, layers, {})
        for algo in ("ppo", "lstm", "dqn")
        for layers in CHAINS
        if algo != "dqn" or layers != "normalize stack"
    ),
    *((algo, "stack normalize", {}) for algo in ALGORITHMS if algo not in ("ppo", "lstm", "dqn")),
    *((algo, "", {}) for algo in ("ars", "sac-sde", "masked")),
    *((algo, "", {"wrap": as_dict}) for algo in ("ppo", "dqn")),
    ("lstm", "stack normalize", {"wrap": as_dict}),
    ("masked", "normalize_near stack", {"wrap": as_dict}),
    ("ppo", "stack_first normalize", {"obs_type": "entities"}),
    ("ppo", "", COLOUR),
    ("ppo", "stack", GRAY),
    ("ppo", "transpose stack", COLOUR),
    ("dqn", "stack transpose", GRAY),
    ("ppo", "normalize stack", GRAY),
    ("ppo", "normalize", {"frame_stack": 2}),
    ("ppo", "stack", {"obs_type": "tokens"}),
    ("lstm", "", {"obs_type": "tokens", "max_tokens": 3, "frame_stack": 2}),
    ("ppo", "", {**GRAY, "channels_first": True, "frame_stack": 3}),
    ("dqn", "stack", {**COLOUR, "channels_first": True}),
]


@pytest.mark.parametrize(
    ("algo", "layers", "keywords"), MATRIX, ids=lambda part: " ".join(part) if isinstance(part, dict) else part
)
def test_a_model_plays_as_in_its_own_env_live_or_saved(algo, layers, keywords, tmp_path, shown):
    env_id, wrap = STORY if algo == "masked" else RAINDROP, keywords.get("wrap")
    model = trained(algo, layers, env_id, **keywords)
    shown.clear()
    scores, actions = in_its_own_env(model)
    expected = np.array(shown)
    save(model, tmp_path)

    shown.clear()
    report = raingym.evaluate(model, env_id, seeds=SEEDS, max_episode_steps=STEPS, wrap=wrap, **BRISK)
    np.testing.assert_array_equal(shown, expected)
    assert report.returns == scores

    shown.clear()
    np.testing.assert_array_equal(actions_of(tmp_path, env_id, wrap=wrap), actions)
    np.testing.assert_array_equal(shown, expected)


def test_a_lone_episode_and_a_plain_loop_play_as_evaluate_does_episode_after_episode(tmp_path):
    model = trained("lstm", "normalize stack")
    _, expected = in_its_own_env(model)
    save(model, tmp_path)
    agent = raingym_agents.make(tmp_path, RAINDROP)
    env = gym.make(RAINDROP, **env_keywords(agent, RAINDROP, BRISK))
    policy, state = fitted(as_policy(agent), RAINDROP, env.observation_space, env.action_space), None
    for seed, actions in zip(SEEDS, expected, strict=True):
        observation, _ = env.reset(options={"episode_seed": seed})
        choose = policy.start_alone(lambda: None)
        for step, action in enumerate(actions):
            own, state = agent.predict(observation, state, step == 0)
            assert own == choose(observation) == action
            observation = env.step(action)[0]
    assert len(np.unique(expected)) > 1


@pytest.mark.parametrize("algo", ALGORITHMS)
def test_a_file_from_policy_save_plays_as_its_model(algo, tmp_path):
    env_id = STORY if algo == "masked" else RAINDROP
    model = trained(algo, "stack normalize", env_id)
    if algo == "masked":
        model.policy.action_net.bias.data[-1] = 100  # only its masks keep it from shopping
    expected = in_its_own_env(model)[1]
    model.get_vec_normalize_env().save(tmp_path / "vecnormalize.pkl")
    parts = [getattr(model.policy, name, None) for name in ("actor", "q_net", "quantile_net")]
    for part in (model.policy, *filter(None, parts)):
        part.save(tmp_path / "policy.pth")
        np.testing.assert_array_equal(actions_of(tmp_path / "policy.pth", env_id), expected)


def test_a_policy_file_with_two_feature_extractors_plays_with_the_actors(tmp_path):
    extractors = {"share_features_extractor": False, "features_extractor_kwargs": {"features_dim": 8}}
    policy = PPO("CnnPolicy", raingym.make_sb3_env(RAINDROP, **GRAY), n_steps=64, policy_kwargs=extractors).policy
    policy.save(tmp_path / "policy.pth")
    loaded = load(tmp_path / "policy.pth")[0]
    np.testing.assert_array_equal(loaded.parameters_to_vector(), policy.parameters_to_vector())


def test_other_files_that_training_leaves_open_or_say_what_to_do(tmp_path):
    model = trained("dqn")
    expected = in_its_own_env(model)[1]
    model.save(tmp_path / "best_model")
    torch.save(model.policy.q_net, tmp_path / "whole.pt")
    for path in (tmp_path, tmp_path / "whole.pt"):
        np.testing.assert_array_equal(actions_of(path), expected)
    model.save_replay_buffer(tmp_path / "buffer.pkl")
    torch.save(model.policy.state_dict(), tmp_path / "weights.pth")
    model.policy.own_layer = torch.nn.Linear(1, 1)
    model.policy.save(tmp_path / "own.pth")
    for name, advice in {"buffer.pkl": "give the model", "weights.pth": r"\.load", "own.pth": r"\.load"}.items():
        with pytest.raises(ValueError, match=advice):
            actions_of(tmp_path / name)


def test_a_masked_model_behind_a_stack_gets_its_masks():
    model = trained("masked", "stack", STORY)
    model.policy.action_net.bias.data[-1] = 100  # it would like to shop, where there is no shop
    assert actions_of(model, STORY).max() < model.action_space.n - 1


@pytest.mark.parametrize("env_id", [RAINDROP, "Flood-v0", "Boomshine-v0"])
@pytest.mark.parametrize(("layers", "view"), [("stack", GRAY), ("", COLOUR)], ids=["gray", "colour"])
def test_a_file_that_records_no_keywords_is_guessed_at_with_a_warning(env_id, layers, view, tmp_path):
    model = trained("dqn", layers, env_id, **view)
    del model.action_space.raingym_env  # as earlier releases made it
    model.save(tmp_path / "model")
    with pytest.warns(UserWarning, match=f"grayscale={view is GRAY}, which is a guess"):
        guessed = raingym_agents.make(tmp_path, env_id).as_policy()
    assert (guessed.env_keywords["grayscale"], guessed.doubts) == (
        view is GRAY,
        (f"grayscale={view is GRAY} was a guess",),
    )
    assert not raingym_agents.make(tmp_path, env_id, grayscale=view is GRAY).as_policy().doubts


@pytest.mark.parametrize("wrap", [None, gym.Wrapper], ids=["native", "singles"])
def test_a_bare_file_records_what_its_env_was_made_with_and_configured_to(wrap, tmp_path):
    view = {**GRAY, "frame_stack": 3, "palette": "train"}
    model = trained("ppo", wrap=wrap, **view)
    model.get_env().env_method("configure", thrust=0.3)
    model.save(tmp_path / "model", exclude=["_last_obs"])  # so nothing can be told from a picture
    assert raingym_agents.make(tmp_path, RAINDROP).env_keywords.items() >= view.items()
    with pytest.warns(UserWarning, match="trained with thrust=0.3"):
        actions_of(tmp_path)


def test_any_agent_that_keeps_its_envs_two_spaces_is_given_that_env():
    env = gym.make(RAINDROP, **GRAY, frame_stack=3)
    agent = types.SimpleNamespace(action_space=env.action_space, predict=lambda seen: [1] * len(seen))
    assert env_keywords(agent, RAINDROP, {}) == {"continuous": False}
    agent.observation_space = env.observation_space
    assert env_keywords(agent, RAINDROP, {}).items() >= {**GRAY, "frame_stack": 3}.items()


def test_a_saved_model_takes_stacked_frames_or_stacks_single_ones_itself(tmp_path):
    model = trained("ppo", frame_stack=3)
    expected = in_its_own_env(model)[1][0]
    model.save(tmp_path / "model")
    for depth in (1, 3):
        agent, env = raingym_agents.make(tmp_path, RAINDROP), gym.make(RAINDROP, frame_stack=depth, **BRISK)
        observation, _ = env.reset(options={"episode_seed": SEEDS[0]})
        for action in expected:
            assert agent.predict(observation)[0] == action
            observation = env.step(action)[0]


@pytest.mark.parametrize(
    ("algo", "keywords"),
    [("ppo", {}), ("dqn", {}), ("ars", {}), ("dqn", {"obs_type": "entities"}), ("ppo", GRAY)],
    ids=str,
)
def test_statistics_that_are_needed_and_missing_are_asked_for(algo, keywords, tmp_path):
    model = trained(algo, "normalize", **keywords)
    expected, statistics = in_its_own_env(model)[1], model.get_vec_normalize_env()
    model.save(tmp_path / "model")
    statistics.save(tmp_path / "elsewhere.pkl")
    loaded = type(model).load(tmp_path / "model")
    for agent, named in ((tmp_path, tmp_path / "elsewhere.pkl"), (loaded, statistics)):
        with pytest.raises(ValueError, match="trained under VecNormalize, and cannot play without its statistics"):
            actions_of(agent)
        np.testing.assert_array_equal(actions_of(agent, vecnormalize=named), expected)


def test_a_model_that_needs_no_statistics_plays_without(tmp_path):
    model = trained("ppo", "rewards")
    expected = in_its_own_env(model)[1]
    model.save(tmp_path / "rewards")
    np.testing.assert_array_equal(actions_of(tmp_path / "rewards"), expected)

    save(trained("ppo", "normalize"), tmp_path)
    for algo in ("ppo", "dqn"):
        model = trained(algo)
        model.save(tmp_path / "plain")
        with pytest.warns(UserWarning, match=r"vec_normalize\.pkl is not used"):
            np.testing.assert_array_equal(actions_of(tmp_path / "plain"), in_its_own_env(model)[1])


def test_where_it_does_not_show_whether_statistics_are_needed_the_user_is_told(tmp_path):
    trained("dqn", "normalize").save(tmp_path / "model")
    unclear = DQN.load(tmp_path / "model")
    unclear._last_obs = unclear._last_obs.clip(0)  # as in a game whose features may all be negative
    with pytest.warns(UserWarning, match="may have been trained under VecNormalize"):
        assert "may have been trained under VecNormalize" in reasons(unclear)
    actions_of(unclear, vecnormalize=False)


def test_each_checkpoint_plays_with_its_own_statistics(tmp_path):
    model = trained("ppo", "normalize", callback=CheckpointCallback(4, tmp_path, save_vecnormalize=True))
    save(model, tmp_path)
    for name, count in (("rl_model_8_steps", 10), ("rl_model_16_steps", 18), ("model", 18)):
        (statistics,) = as_policy(tmp_path / name).normalizers
        assert round(statistics.obs_rms.count) == count  # the first reset's observations count too
    (tmp_path / "rl_model_vecnormalize_8_steps.pkl").unlink()
    with pytest.warns(UserWarning, match="from another moment"):
        assert "from another moment" in reasons(tmp_path / "rl_model_8_steps")


@pytest.mark.needs("rl_zoo3")
def test_a_run_of_rl_zoo3_is_read_whole(tmp_path, monkeypatch, zoo_train):
    recipe = {"policy": "MlpPolicy", "n_timesteps": 16, "n_envs": 2, **ON_POLICY, "normalize": True, "frame_stack": 2}
    (tmp_path / "zoo.yml").write_text(json.dumps({RAINDROP: recipe}), encoding="utf-8")
    line = f"train --algo ppo --env {RAINDROP} --eval-freq -1 --verbose 0 --conf-file zoo.yml --env-kwargs frameskip:12"
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", line.split())
    zoo_train()
    run = tmp_path / "logs" / "ppo" / f"{RAINDROP}_1"
    venv = raingym.make_sb3_env(RAINDROP, len(SEEDS), max_episode_steps=STEPS, **BRISK)
    model = PPO.load(
        run / f"{RAINDROP}.zip", VecFrameStack(VecNormalize.load(run / RAINDROP / "vecnormalize.pkl", venv), 2)
    )
    (run / "best_model.zip").write_bytes((run / f"{RAINDROP}.zip").read_bytes())
    for path in (run, run / "best_model.zip"):
        np.testing.assert_array_equal(actions_of(path), in_its_own_env(model)[1])
    with pytest.warns(UserWarning, match=r"pass frameskip=12 \(--set frameskip=12\)"):
        raingym.evaluate(run, RAINDROP, episodes=1, max_episode_steps=1)


def test_other_training_settings_are_told_of_unless_the_caller_chose(tmp_path, capsys):
    model = trained("ppo", thrust=0.3)
    del model.action_space.raingym_env  # so that the folder's settings come from its run.json
    model.save(tmp_path / "model")
    run = {"format": "raingym run", "recipe": {"env": {"thrust": 0.3, "gravity": 0.04, "max_episode_steps": 9}}}
    (tmp_path / "run.json").write_text(json.dumps(run), encoding="utf-8")
    for agent in (model, tmp_path, raingym_agents.make(tmp_path, RAINDROP)):
        with pytest.warns(UserWarning, match=r"trained with thrust=0.3, and plays .* \(--set thrust=0.3\)$"):
            actions_of(agent)
        actions_of(agent, thrust=0.5)
    actions_of(model, "RaindropSurvival-v0", thrust=0.3)  # that its lives differ is no choice of the user's
    with warnings.catch_warnings():
        warnings.simplefilter("default")
        assert run_command("eval", RAINDROP, "--agent", tmp_path, *BRIEFLY) == 0
    assert capsys.readouterr().err.startswith("raingym: This agent was trained with thrust=0.3")


@pytest.mark.parametrize(
    ("trained_with", "hint", "chosen"),
    [
        ({"split": "train"}, "split=train", [{"split": "held_out"}, {"split": None}, {"thrust": 2}]),
        ({"randomize": {"thrust": (0.25, 1)}}, "randomize={thrust=[0.25,1.0]}", [{"split": "train"}]),
    ],
    ids=["split", "randomize"],
)
def test_drawn_training_settings_are_told_of_too(trained_with, hint, chosen):
    model = trained("ppo", **trained_with)
    with pytest.warns(UserWarning, match=f"--set .?{re.escape(hint)}"):
        actions_of(model)
    for keywords in (parse_assignments([hint]), *chosen):
        actions_of(model, **keywords)


def test_a_model_plays_in_the_palette_that_it_was_trained_in_unless_told_otherwise():
    model, brief = trained("ppo", palette="train", **COLOUR), {"episodes": 1, "max_episode_steps": 1, **BRISK}
    assert raingym.evaluate(model, RAINDROP, **brief).palette == "train"
    assert str(raingym.evaluate(model, RAINDROP, palette="held_out", **brief)).startswith(
        f"{RAINDROP}, palette held_out"
    )


def reasons(agent, **keywords):
    return " ".join(
        raingym.evaluate(agent, RAINDROP, episodes=1, max_episode_steps=1, **BRISK, **keywords).off_protocol
    )


class Mirror(gym.ActionWrapper):
    def action(self, action):
        return 2 - action


def test_a_wrapper_that_keeps_the_spaces_is_missed_by_name_and_another_may_stand_for_it():
    assert "trained under" not in reasons(trained("ppo", wrap=gym.wrappers.NormalizeReward))
    model = trained("ppo", wrap=Mirror)
    with pytest.warns(UserWarning, match="wrap=gymnasium.Wrapper"):
        assert "trained under Mirror" in reasons(model)
    assert "trained under" not in reasons(
        model, wrap=lambda env: gym.wrappers.TransformAction(env, lambda a: 2 - a, None)
    )


SURVIVAL, COASTS, STICKS_LEFT = "RaindropSurvival-v0", [0, 100, 0], [1e-3, 0, 0]  # the last explores at random


@pytest.mark.parametrize(
    ("env_id", "settings", "logits", "reward", "length", "reason"),
    [
        (SURVIVAL, {}, COASTS, 6, 100, "mean return was 6.0"),  # coasting scores under 2
        (SURVIVAL, {}, COASTS, 0.5, 225, "mean length was 225.0"),  # scaled rewards say nothing, but lengths do
        (SURVIVAL, {}, COASTS, 100.5, 85, None),
        (RAINDROP, {}, COASTS, 20, 450, None),  # it scored that in another id
        (SURVIVAL, {"lives": 60}, COASTS, 8, 100, None),  # or at other settings
        (RAINDROP, {}, STICKS_LEFT, 24, 450, None),  # or by exploring
    ],
)
def test_a_saved_model_must_be_able_to_do_what_it_did_in_training(
    env_id, settings, logits, reward, length, reason, tmp_path
):
    model = PPO("MlpPolicy", raingym.make_sb3_env(env_id, frameskip=16, **settings), policy_kwargs={"net_arch": []})
    model.policy.action_net.weight.data[:], model.policy.action_net.bias.data[:] = 0, torch.tensor(logits)
    model.ep_info_buffer = [{"r": reward, "l": length}] * 10
    model.save(tmp_path / "model")
    policy, torch_state = as_policy(tmp_path), torch.random.get_rng_state()
    played = {"lives": 10, "frameskip": 16}
    with warnings.catch_warnings(record=True) as told:
        warnings.simplefilter("always")
        _, _, *doubts = raingym.evaluate(policy, SURVIVAL, episodes=4, **played).off_protocol
    assert len(doubts) == len(told) == (reason is not None)
    assert (reason or "") in "".join(doubts)
    assert torch.equal(torch_state, torch.random.get_rng_state())
    assert len(raingym.evaluate(policy, SURVIVAL, episodes=2, wrap=gym.Wrapper, **played).off_protocol) == 2


def test_a_missing_wrapper_is_told_of(tmp_path):
    model = trained("ppo", wrap=gym.wrappers.NormalizeObservation)
    model.save(tmp_path / "model")
    for agent, words in ((model, "trained under NormalizeObservation"), (tmp_path, "had other bounds")):
        with pytest.warns(UserWarning, match=words):
            assert words in reasons(agent)
        with pytest.warns(UserWarning, match="kept learning"):
            actions_of(agent, wrap=gym.wrappers.NormalizeObservation)
    with pytest.raises(ValueError, match=r"have the keys near, whole, .* give evaluate\(\) its `wrap`"):
        actions_of(trained("ppo", wrap=as_dict))


def test_the_command_takes_statistics_by_name_and_explains_mistakes(tmp_path, capsys):
    model = trained("ppo", "normalize")
    model.save(tmp_path / "model")
    model.get_vec_normalize_env().save(tmp_path / "mine.pkl")
    trained("ppo", "normalize", "Flood-v0").get_vec_normalize_env().save(tmp_path / "flood.pkl")
    line = ("eval", RAINDROP, *BRIEFLY, "--agent", tmp_path, "--vecnormalize")
    assert run_command(*line, tmp_path / "mine.pkl") == run_command(*line, "none") == 0
    for words, message in (
        (line[:-1], "--vecnormalize PATH"),
        ((*line, tmp_path / "model.zip"), "is not a VecNormalize file"),
        ((*line, tmp_path / "gone.pkl"), "No such file"),
        ((*line, tmp_path / "flood.pkl"), "This VecNormalize's observations have shape"),
        ((*line, "none", "--agent", "random"), "goes with the path of a trained model"),
    ):
        assert run_command(*words) == 1
        assert message in capsys.readouterr().err
