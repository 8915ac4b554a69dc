"""Stable-Baselines3's own vector envs, wrappers and callbacks, and MaskablePPO, over ours."""

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import EvalCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import SubprocVecEnv, VecFrameStack, VecNormalize, VecVideoRecorder

import raingym
from helpers.envs import assert_same, random_actions

pytestmark = pytest.mark.needs("train")

SHORT = {"duration": 80, "min_gap": 15, "max_gap": 15, "gravity": 1, "catcher_radius": 100}  # 20 steps, with catches
TINY = {"n_steps": 16, "batch_size": 32, "n_epochs": 1, "seed": 0, "device": "cpu"}


def native(env_id="Raindrop-v0", **keywords):
    return raingym.make_sb3_env(env_id, 2, seed=0, **keywords)


def dummy(env_id="Raindrop-v0", **keywords):
    return make_vec_env(env_id, 2, seed=0, env_kwargs=keywords)


either = pytest.mark.parametrize("make", [native, dummy])


def play(venv, steps=45):
    """The observations, rewards, endings and final observations of some random steps."""
    results = [venv.reset()]
    for actions in random_actions(venv.action_space, steps, venv.num_envs):
        observations, rewards, dones, infos = venv.step(actions)
        results.append(
            (observations, rewards.astype(np.float32), dones, [i.get("terminal_observation") for i in infos])
        )
    return results


def test_make_vec_env_plays_as_the_native_env(env_id):
    assert_same(play(dummy(env_id, frameskip=120)), play(native(env_id, frameskip=120)))


def test_subproc_vec_env_plays_as_the_native_env_and_passes_states_and_settings():
    # Its workers start afresh, so the id needs the prefix that imports raingym there.
    venv = make_vec_env("raingym:Raindrop-v0", 1, 0, env_kwargs=SHORT, vec_env_cls=SubprocVecEnv)
    wanted = raingym.make_sb3_env("Raindrop-v0", 1, seed=0, **SHORT)
    try:
        assert_same(play(venv), play(wanted))
        assert venv.env_method("get_state") == list(wanted.env_method("get_state"))
        venv.env_method("configure", goal=7)
        assert venv.get_attr("settings")[0]["goal"] == 7
    finally:
        venv.close()


@pytest.mark.parametrize(
    ("wrap", "keywords"),
    [(VecNormalize, {}), (lambda venv: VecFrameStack(venv, 4), {"obs_type": "pixels", "pixel_size": 36})],
    ids=["VecNormalize", "VecFrameStack"],
)
def test_a_vec_wrapper_gives_the_same_over_either_env(wrap, keywords):
    assert_same(*(play(wrap(make(**SHORT, **keywords))) for make in (native, dummy)))


def test_vec_normalize_is_saved_and_loaded(tmp_path):
    venv = VecNormalize(native(**SHORT))
    play(venv)
    venv.save(tmp_path / "normalize.pkl")
    assert_same(VecNormalize.load(tmp_path / "normalize.pkl", native()).obs_rms.mean, venv.obs_rms.mean)


def test_a_cnn_trains_on_stacked_pixels():
    venv = VecFrameStack(native(obs_type="pixels", pixel_size=36, grayscale=True, **SHORT), 4)
    model = PPO("CnnPolicy", venv, **TINY).learn(64)
    assert model.observation_space.shape == (4, 36, 36)
    assert [episode["l"] for episode in model.ep_info_buffer] == [20, 20]


@either
def test_eval_callback_scores_and_saves_the_best_model(make, tmp_path):
    held_out = VecNormalize(make(goal=1, seed_range=(100, 200), **SHORT), training=False)
    callback = EvalCallback(held_out, n_eval_episodes=4, eval_freq=16, best_model_save_path=tmp_path, log_path=tmp_path)
    PPO("MlpPolicy", VecNormalize(make(seed_range=(0, 100), **SHORT)), **TINY).learn(32, callback)
    logged = np.load(tmp_path / "evaluations.npz")
    assert logged["ep_lengths"].tolist() == [[20] * 4]
    assert np.array_equal(logged["successes"], logged["results"] >= 1)
    assert logged["results"].max() >= 1
    assert (tmp_path / "best_model.zip").exists()


@pytest.mark.needs("data", "moviepy")
@either
def test_vec_video_recorder_writes_every_slot(make, tmp_path):
    import imageio_ffmpeg

    venv = VecVideoRecorder(make(render_mode="rgb_array"), str(tmp_path / "videos"), lambda step: step == 0, 4)
    play(venv, 6)
    venv.close()
    (path,) = (tmp_path / "videos").iterdir()
    facts, *frames = imageio_ffmpeg.read_frames(str(path))
    assert (facts["fps"], facts["size"]) == (15, (640, 1280))
    assert len(frames) >= 4
    assert frames[0] != frames[-1]


@pytest.mark.needs("sb3_contrib")
@either
def test_maskable_ppo_buys_in_storys_shop_and_only_what_is_open(make):
    from sb3_contrib import MaskablePPO

    settings = {"frameskip": 120, "lives": 1, "price": 1, "catcher_radius": 100}
    model = MaskablePPO("MlpPolicy", make("RaindropStory-v0", **settings), **TINY | {"n_steps": 128}).learn(256)
    names, seen = gym.make("RaindropStory-v0").unwrapped.observation_names, model.rollout_buffer
    can_buy = seen.observations[:, [name.startswith("can_buy") for name in names]]
    purchases = seen.actions.ravel().astype(int) - 3
    assert np.array_equal(seen.action_masks[:, 3:], can_buy)
    assert (purchases >= 0).any()
    assert can_buy[purchases >= 0, purchases[purchases >= 0]].all()
    assert raingym.evaluate(model, "RaindropStory-v0", episodes=2, **settings).episodes == 2


def test_make_vec_env_records_replays(tmp_path):
    record = {"wrapper_class": raingym.RecordReplay, "wrapper_kwargs": {"folder": tmp_path / "replays"}}
    venv = make_vec_env("Raindrop-v0", 2, seed=0, env_kwargs=SHORT, **record)
    model = PPO("MlpPolicy", venv, **TINY).learn(64)
    scores = [raingym.Replay.load(path).score for path in sorted((tmp_path / "replays").iterdir())]
    assert scores == [episode["r"] for episode in model.ep_info_buffer]
    assert len(scores) == 2
