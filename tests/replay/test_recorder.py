"""Recording: whatever happens to an env, its replays give back what was played."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import wrappers
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env

import raingym
import raingym_agents
from helpers.envs import LONG_STEPS, OBS_TYPES, assert_same, variants
from helpers.states import STICKY, future, under_way
from raingym import RecordReplay, Replay
from raingym.replay import file


def recording(folder, env_id="Raindrop-v0", **keywords):
    return RecordReplay(gym.make(env_id, **keywords), folder)


def loaded(env):
    env.close()
    return [Replay.load(path) for path in env.paths]


def last_state(replay):
    return replay.resume(len(replay))[0].unwrapped.get_state()


@variants()
def test_a_whole_episode_plays_back_as_it_went(env_id, continuous, tmp_path):
    env = recording(tmp_path, env_id, continuous=continuous, frameskip=LONG_STEPS, **STICKY)
    first, results = env.reset()[0], future(env, 1000)
    assert len(env.paths) == 1, "it is written when it ends"
    (replay,), info = loaded(env), results[-1][4]
    assert_same(list(replay.observations()), [first, *(result[0] for result in results)])
    assert (replay.id, replay.episode_seed, replay.terminated) == (env_id, info["episode_seed"], True)
    assert (replay.score, replay.is_success, replay.snapshot) == (info["score"], info["is_success"], None)


@pytest.mark.parametrize("obs_type", OBS_TYPES)
def test_any_type_of_observation_can_be_made_again(env_id, obs_type, tmp_path):
    view = {"obs_type": obs_type, "pixel_size": 32, "grayscale": True}
    env, seen = recording(tmp_path, env_id), gym.make(env_id, **view)
    env.reset(seed=1)
    future(env, 20)
    wanted = [seen.reset(seed=1)[0], *(result[0] for result in future(seen, 20))]
    assert_same(list(loaded(env)[0].observations(**view)), wanted)


def test_two_minutes_of_random_play_take_under_2_kb(tmp_path):
    env = recording(tmp_path)
    env.reset(seed=0)
    assert len(future(env, 2000)) == 1800
    assert env.paths[0].stat().st_size < 2048


def test_unfinished_episodes_are_written_at_reset_and_close_and_empty_ones_never(tmp_path):
    env = recording(tmp_path / "new földer")
    for steps in (3, 0, 5):
        env.reset()
        future(env, steps)
    assert [(len(replay), replay.terminated) for replay in loaded(env)] == [(3, False), (5, False)]
    assert sorted((tmp_path / "new földer").iterdir()) == env.paths


def test_each_replay_has_the_settings_that_its_episode_began_with(tmp_path):
    env = recording(tmp_path, gravity=0.1)
    for _ in range(2):
        env.reset()
        env.unwrapped.configure(gravity=0.3)
        future(env, 30)
    assert [replay.settings["gravity"] for replay in loaded(env)] == [0.1, 0.3]


@pytest.mark.parametrize(
    ("env_id", "options", "as_snapshot"),
    [
        ("RaindropStory-v0", {"money": np.int64(50), "in_shop": np.True_, "upgrades": {"rod": 2}}, False),
        ("BoomshineClassic-v0", {"bubbles": np.array([[9.1, 9.2, 0.3, -0.7]], np.float32), "episode_seed": 4}, False),
        ("BoomshineClassic-v0", {"bubbles": [range(4)]}, True),  # which JSON cannot hold
    ],
)
def test_reset_options_are_kept(env_id, options, as_snapshot, tmp_path):
    env = recording(tmp_path, env_id)
    env.reset(options={**options, "minari_autoseed": False})
    env.step(3)
    (replay,) = loaded(env)
    assert (replay.snapshot is not None) == as_snapshot
    assert last_state(replay) == env.unwrapped.get_state()


def test_set_state_ends_one_replay_and_starts_the_next_from_a_snapshot(env_id, tmp_path):
    env = recording(tmp_path, env_id)
    env.reset(seed=0)
    env.step(0)
    env.unwrapped.set_state(under_way(env_id, frameskip=2, **STICKY).unwrapped.get_state(), seed=1)
    start, steps = env.unwrapped.get_state(), len(future(env, 20))
    before, after = loaded(env)
    assert (len(before), len(after), after.snapshot, after.settings["frameskip"]) == (1, steps, start, 2)
    assert last_state(after) == env.unwrapped.get_state()


def test_a_planner_that_looks_ahead_and_comes_back_leaves_one_replay(tmp_path):
    env = recording(tmp_path)
    env.reset(seed=0)
    for _ in range(4):
        state = env.unwrapped.get_state()
        future(env.unwrapped, 10)
        env.unwrapped.set_state(state)
        env.step(2)
    assert [replay.actions.tolist() for replay in loaded(env)] == [[2] * 4]


def test_it_can_join_an_episode_under_way(tmp_path):
    env = RecordReplay(under_way("Raindrop-v0"), tmp_path)
    future(env, 5)
    assert last_state(loaded(env)[0]) == env.unwrapped.get_state()


def test_a_truncated_episode_is_written_at_once(tmp_path):
    env = recording(tmp_path, max_episode_steps=7)
    env.reset()
    future(env)
    assert [len(Replay.load(path)) for path in env.paths] == [7]


@pytest.mark.parametrize("outside", [True, False], ids=["outside", "inside"])
@pytest.mark.parametrize(
    "wrap",
    [
        lambda env: wrappers.RescaleAction(env, np.float32(0), np.float32(10)),
        lambda env: wrappers.TransformAction(env, np.negative, env.action_space),
        lambda env: wrappers.MaxAndSkipObservation(env, 3),
        lambda env: wrappers.StickyAction(env, 0.5),
        lambda env: wrappers.TransformReward(env, lambda reward: 0.0),
        lambda env: wrappers.Autoreset(wrappers.TimeLimit(env, 15)),
    ],
    ids=["rescale", "negate", "skip", "sticky", "reward", "autoreset"],
)
def test_it_records_what_reaches_the_game_on_either_side_of_other_wrappers(wrap, outside, tmp_path):
    env = gym.make("Raindrop-v0", continuous=True)
    env = RecordReplay(wrap(env), tmp_path) if outside else wrap(RecordReplay(env, tmp_path))
    env.reset(seed=0)
    env.action_space.seed(0)
    for _ in range(40):
        env.step(env.action_space.sample())
    env.close()
    replays = [Replay.load(path) for path in env.get_wrapper_attr("paths")]
    assert all(replay.snapshot is None for replay in replays)
    assert last_state(replays[-1]) == env.unwrapped.get_state()


def test_refused_and_reused_actions_do_not_spoil_it(tmp_path):
    env, action = recording(tmp_path, continuous=True), np.zeros(1)
    env.reset()
    for action[0] in (0.1, -7, 1 / 3):
        env.step(action)
        with pytest.raises(ValueError, match="finite"):
            env.step([np.nan])
    assert_same(loaded(env)[0].actions, np.array([[0.1], [-1], [1 / 3]], np.float32))


def test_a_step_out_of_order_is_refused_as_without_it(tmp_path):
    env = RecordReplay(gym.make("Raindrop-v0", duration=1).unwrapped, tmp_path)
    for _ in range(2):
        with pytest.raises(ResetNeeded):
            env.step(0)
        env.reset()
        env.step(0)
    assert len(loaded(env)) == 2


def test_an_episode_too_long_for_one_file_goes_on_in_the_next(tmp_path, monkeypatch):
    monkeypatch.setattr(file, "MAX_STEPS", 10)
    env = recording(tmp_path)
    env.reset()
    future(env, 25)
    replays = loaded(env)
    assert [len(replay) for replay in replays] == [10, 10, 5]
    assert replays[2].snapshot == last_state(replays[1])


def test_an_episode_that_could_not_be_written_is_tried_again(tmp_path):
    folder = tmp_path / "replays"
    env = recording(folder)
    env.reset()
    env.step(0)
    folder.rmdir()
    folder.write_text("in the way")
    with pytest.raises(FileExistsError):
        env.reset()
    folder.unlink()
    assert [len(replay) for replay in loaded(env)] == [1]


def test_the_envs_of_a_batch_share_a_folder_and_overwrite_nothing(tmp_path):
    (tmp_path / "Raindrop-v0-000001.replay").write_text("older")
    record = [lambda env: RecordReplay(env, tmp_path)]
    envs = gym.make_vec("Raindrop-v0", 3, vectorization_mode="sync", wrappers=record, duration=8)
    envs.reset(seed=0)
    for _ in range(5):
        envs.step([0, 1, 2])
    paths = [path for each in envs.get_attr("paths") for path in each]
    assert [Replay.load(path).actions.tolist() for path in paths] == [[action] * 2 for action in (0, 0, 1, 1, 2, 2)]
    assert (tmp_path / "Raindrop-v0-000001.replay").read_text() == "older"


@pytest.mark.parametrize("copier", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_of_a_recording_env_carries_its_recording_on(copier, tmp_path):
    env = recording(tmp_path)
    env.reset()
    env.step(0)
    twin = copier(env)
    twin.step(2)
    assert [loaded(each)[0].actions.tolist() for each in (env, twin)] == [[0], [0, 2]]


@pytest.mark.filterwarnings("ignore:.*different from the unwrapped")
def test_it_passes_the_checker_and_can_be_made_again_from_its_spec(tmp_path):
    check_env(recording(tmp_path / "checked"), skip_render_check=True)
    env = gym.make(recording(tmp_path).spec)
    env.reset()
    env.step(0)
    assert len(loaded(env)) == 1


def test_what_cannot_be_recorded_is_refused_at_once(tmp_path):
    for env in (gym.make("CartPole-v1"), gym.make_vec("Raindrop-v0", 2)):
        with pytest.raises(TypeError, match="single raingym env"):
            RecordReplay(env, tmp_path / "unmade")
    assert not (tmp_path / "unmade").exists()
    (tmp_path / "file").touch()
    with pytest.raises(NotADirectoryError):
        recording(tmp_path / "file")


def test_record_gives_an_agents_episodes_in_the_order_of_their_seeds():
    agent, seeds = raingym_agents.make("expert", "RaindropSurvival-v0"), [5, 1, 3]
    replays = raingym.record(agent, "RaindropSurvival-v0", seeds=seeds, lives=1)
    report = raingym.evaluate(agent, "RaindropSurvival-v0", seeds=seeds, lives=1)
    assert [(each.episode_seed, each.score, len(each)) for each in replays] == list(
        zip(seeds, report.returns, report.lengths, strict=True)
    )


def seeds_in(folder):
    return [raingym.Replay.load(path).episode_seed for path in sorted(folder.iterdir())]


def play_briefly(env, episode_seed):
    env.reset(options={"episode_seed": episode_seed})
    env.step(0)


@pytest.mark.parametrize("bare", [False, True])
def test_of_two_recorders_beside_each_other_only_the_one_that_is_played_records(bare, tmp_path):
    base = gym.make("Raindrop-v0").unwrapped if bare else gym.make("Raindrop-v0", max_episode_steps=1)
    first = raingym.RecordReplay(base, tmp_path / "first")
    play_briefly(first, 1)
    second = raingym.RecordReplay(base, tmp_path / "second")
    for env, episode_seed in (second, 2), (first, 3), (second, 4):
        play_briefly(env, episode_seed)
    first.close()
    second.close()
    assert (seeds_in(tmp_path / "first"), seeds_in(tmp_path / "second")) == ([1, 3], [2, 4])


def test_recorders_around_each_other_write_each_episode_once_into_each_folder(tmp_path):
    env = gym.make("Raindrop-v0")
    for episode_seed, name in enumerate(["a", "b", "b/../a"]):
        env = raingym.RecordReplay(gym.wrappers.RecordEpisodeStatistics(env, stats_key=name), tmp_path / name)
        play_briefly(env, episode_seed)
    env.close()
    assert (seeds_in(tmp_path / "a"), seeds_in(tmp_path / "b")) == ([0, 1, 2], [0, 1, 2])
    assert len(env.paths) == 3
