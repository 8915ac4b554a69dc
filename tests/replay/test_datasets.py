"""Datasets, read back by Minari."""

import dataclasses
import json
import shutil
import signal
from collections import UserList
from pathlib import Path

import gymnasium as gym
import minari
import numpy as np
import pytest

import raingym
import raingym_agents
from helpers.envs import LONG_STEPS, ROOT, variants
from helpers.states import future, run_command, under_way
from raingym.replay import minari_storage
from raingym.replay.recorder import Recorder

pytestmark = [pytest.mark.needs("data"), pytest.mark.filterwarnings("ignore:This dataset has no reference scores")]


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "data sets"))
    return tmp_path / "data sets"


def random_play(env_id="Raindrop-v0", seeds=(0,), continuous=False, **settings):
    agent = raingym_agents.make("random", env_id, continuous=continuous)
    return raingym.record(agent, env_id, seeds=seeds, **{"frameskip": LONG_STEPS, **settings})


def assert_true_to_its_env(name):
    """Each episode is what the dataset's own env gives for its reset options and actions."""
    stored = minari.load_dataset(name)
    env = stored.recover_environment()
    assert (stored.observation_space, stored.action_space) == (env.observation_space, env.action_space)
    for episode, facts in zip(stored, stored.storage.get_episode_metadata(stored.episode_indices), strict=True):
        first, first_info = env.reset(options=facts["options"])
        observations, rewards, terminations, _, infos = zip(*map(env.step, episode.actions), strict=True)
        assert episode.observations.dtype == first.dtype
        assert np.array_equal(episode.observations, [first, *observations])
        assert (tuple(episode.rewards), tuple(episode.terminations)) == (rewards, terminations)
        assert episode.truncations.tolist() == [False] * (len(episode) - 1) + [not terminations[-1]]
        for key in first_info:
            assert np.array_equal(episode.infos[key], [info[key] for info in (first_info, *infos)])
    return stored


@variants()
def test_a_dataset_is_true_to_its_env(env_id, continuous):
    replays = random_play(env_id, (3, 4), continuous)
    raingym.make_dataset("rain/play-v0", replays, anchors=(0, 1))
    stored = assert_true_to_its_env("rain/play-v0")
    assert (stored.total_episodes, stored.total_steps) == (2, sum(map(len, replays)))
    assert list(minari.list_local_datasets()) == ["rain/play-v0"]


@pytest.mark.parametrize(
    "view",
    [
        {"obs_type": "entities"},
        {"obs_type": "pixels"},
        {"obs_type": "pixels", "grayscale": True},
        {"obs_type": "pixels", "palette": "held_out", "channels_first": True, "frame_stack": 2},
        {"obs_type": "tokens", "max_tokens": 4},
    ],
    ids=str,
)
def test_observations_are_lossless_across_chunks(view, monkeypatch):
    monkeypatch.setattr(minari_storage, "CHUNK_BYTES", 50_000)
    raingym.make_dataset("seen-v0", random_play(max_episode_steps=23), **view)
    assert assert_true_to_its_env("seen-v0").total_steps == 23


def test_reset_options_are_kept_and_a_snapshot_start_claims_none():
    replays = []
    with Recorder(gym.make("RaindropStory-v0"), replays.append) as env:
        env.reset(options={"money": 30, "in_shop": True, "upgrades": {"rod": 1}})
        future(env, 9)
        env.unwrapped.set_state(under_way("RaindropStory-v0").unwrapped.get_state())
        future(env, 4)
    raingym.make_dataset("options-v0", replays[:1])
    assert_true_to_its_env("options-v0")
    stored = raingym.make_dataset("snapshot-v0", replays[1:])
    assert np.array_equal(stored[0].observations, list(replays[1].observations()))
    assert "options" not in next(stored.storage.get_episode_metadata([0]))


def test_mixed_settings_warn_and_are_kept_for_each_episode():
    with pytest.warns(UserWarning, match="differ in their settings"):
        stored = raingym.make_dataset("mixed-v0", random_play(gravity=0.1) + random_play(gravity=0.2))
    assert [json.loads(each["settings"])["gravity"] for each in stored.storage.get_episode_metadata([0, 1])] == [
        0.1,
        0.2,
    ]
    assert stored.env_spec is None
    assert "ref_max_score" not in stored.storage.metadata


@pytest.mark.parametrize("wrap", [None, gym.Wrapper])
def test_a_stored_replay_keeps_its_step_cap_and_its_ranges_for_the_datasets_env(wrap):
    keywords = {"max_episode_steps": 20, "randomize": {"gravity": [0.02, 0.2]}}
    replays = [raingym.Replay.from_bytes(each.to_bytes()) for each in random_play(seeds=(1, 2), wrap=wrap, **keywords)]
    raingym.make_dataset("drawn-v0", replays)
    spec = assert_true_to_its_env("drawn-v0").env_spec
    assert (spec.max_episode_steps, spec.kwargs["randomize"]) == (20, keywords["randomize"])


def test_a_split_and_ranges_beside_it_both_reach_the_datasets_env():
    played = random_play(seeds=(1, 2), split="held_out", randomize={"goal": [3, 900]})
    raingym.make_dataset("both-v0", [raingym.Replay.from_bytes(each.to_bytes()) for each in played], anchors=(0, 1))
    keywords = assert_true_to_its_env("both-v0").env_spec.kwargs
    assert (keywords["split"], keywords["randomize"]) == ("held_out", {"goal": [3, 900]})


@pytest.mark.parametrize("seed", [raingym.TEST_SEEDS[9_999], raingym.VALIDATION_SEEDS[0]])
def test_test_and_validation_episodes_enter_only_when_asked(seed):
    replays = random_play(seeds=(0, seed))
    with pytest.raises(ValueError, match=r"is a (test|validation) episode"):
        raingym.make_dataset("leak-v0", replays)
    assert not minari.list_local_datasets()
    assert raingym.make_dataset("leak-v0", replays, test_episodes=True).total_episodes == 2


def test_an_exact_copy_is_left_out_and_another_play_of_its_seed_is_not():
    left, right = (raingym.record(lambda _, to=to: to, "Raindrop-v0", seeds=[0], frameskip=60)[0] for to in (0, 2))
    with pytest.warns(UserWarning, match="leaves out 1 exact copy"):
        stored = raingym.make_dataset("once-v0", [left, right, raingym.Replay.from_bytes(left.to_bytes())])
    assert [episode.actions[0] for episode in stored] == [0, 2]


@pytest.mark.parametrize("name", ["rain/one-v0/two-v0", "rain/one-v0/data/two-v0", "other/data/two-v0"])
def test_a_name_cannot_land_inside_a_dataset(name):
    raingym.make_dataset("rain/one-v0", random_play())
    with pytest.raises(ValueError, match="inside a dataset"):
        raingym.make_dataset(name, random_play())
    assert list(minari.list_local_datasets()) == ["rain/one-v0"]


NOISY = """
import numpy as np

class Noisy:
    def __init__(self):
        self.rng = np.random.default_rng(0)

    def predict(self, seen):
        return self.rng.integers(3, size=len(seen))

policy = Noisy()
"""


@pytest.mark.parametrize("agent", ["random", "noisy.py"])
def test_an_episode_is_the_same_whatever_the_number_of_episodes(agent, tmp_path, monkeypatch):
    def actions(name, *words):
        (tmp_path / name).mkdir()
        (tmp_path / name / "noisy.py").write_text(NOISY)
        monkeypatch.chdir(tmp_path / name)
        assert run_command("dataset", name, "Raindrop-v0", "--agent", agent, "--set=frameskip=120", *words) == 0
        return [episode.actions.tolist() for episode in minari.load_dataset(name)]

    assert actions("two-v0", "--episodes=2") == actions("three-v0", "--episodes=3")[:2]


def test_random_play_follows_from_each_episodes_seed():
    for name, seed in (("first-v0", 0), ("later-v0", 1)):
        line = f"dataset {name} Raindrop-v0 --agent random --episodes 2 --seed {seed} --set frameskip=120"
        assert run_command(*line.split()) == 0
    first, later = ([each.actions.tolist() for each in minari.load_dataset(name)] for name in ("first-v0", "later-v0"))
    assert first[0] != first[1] == later[0]
    assert first[0][:8] == [1, 2, 0, 0, 1, 0, 2, 0]  # the same on every machine


def test_a_function_sees_the_view_that_eval_would_give_it(tmp_path):
    (tmp_path / "looks.py").write_text("def policy(seen):\n    return seen.ndim")
    for name, words, action in (("vector-v0", [], 1), ("table-v0", ["--set=obs_type=entities"], 2)):
        line = ["--agent", tmp_path / "looks.py", "--episodes=1", "--set=frameskip=120", *words]
        assert run_command("dataset", name, "Raindrop-v0", *line) == 0
        assert set(minari.load_dataset(name)[0].actions) == {action}


def test_episodes_that_an_unknown_cap_cut_short_get_no_reference_scores():
    with pytest.warns(UserWarning, match="were all cut short"):
        stored = raingym.make_dataset("cut-v0", random_play(wrap=lambda env: gym.wrappers.TimeLimit(env, 3)))
    assert "ref_max_score" not in stored.storage.metadata


def test_play_at_the_speed_of_the_mouse_is_not_scaled_by_an_expert_that_cannot_steer_at_it():
    (scripted,) = random_play("Flood-v0", continuous=True, max_speed=1000)
    with pytest.warns(UserWarning, match="the mouse's settings"):
        stored = raingym.make_dataset("mouse-v0", [dataclasses.replace(scripted, player="person")])
    assert "ref_max_score" not in stored.storage.metadata


def test_a_failure_leaves_nothing_and_an_existing_dataset_is_never_touched():
    with pytest.raises(ValueError, match="cannot hold both"):
        raingym.make_dataset("one-v0", random_play() + random_play("Flood-v0"))
    assert not minari.list_local_datasets()
    raingym.make_dataset("one-v0", random_play())
    with pytest.raises(FileExistsError, match="exists"):
        raingym.make_dataset("one-v0", random_play("Flood-v0"))
    assert assert_true_to_its_env("one-v0").env_spec.id == "Raindrop-v0"


def test_ctrl_c_is_not_lost_in_a_finalizer_and_leaves_nothing(monkeypatch):
    import h5py

    class Interrupting:
        def __del__(self):
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(h5py.Dataset, "__setitem__", lambda *_: Interrupting())
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    try:
        with pytest.raises(KeyboardInterrupt):
            raingym.make_dataset("stopped-v0", random_play())
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, before)
    assert not minari.list_local_datasets()


@pytest.mark.parametrize("name", ["no-version", "../up-v0", "/root-v0", "two words-v0", "aa//bb/c-v0", ""])
def test_a_bad_name_is_explained(name):
    with pytest.raises(ValueError, match="must look like"):
        raingym.make_dataset(name, [])


def test_the_command_with_an_agent_stores_any_view_and_shows_progress(capsys):
    line = "dataset rain/expert-v0 Raindrop-v0 --episodes 27 --seed 5 --set duration=40 --set obs_type=entities"
    assert run_command(*line.split()) == 0
    printed = capsys.readouterr()
    assert "27/27" in printed.err
    assert "27 episodes, 270 steps" in printed.out
    stored = assert_true_to_its_env("rain/expert-v0")
    assert [episode.infos["episode_seed"][0] for episode in stored] == list(range(5, 32))
    assert (stored.storage.metadata["algorithm_name"], len(stored.observation_space.shape)) == ("expert", 2)


def test_the_command_with_replays_takes_files_and_folders(tmp_path, capsys):
    folder = tmp_path / "démos"
    folder.mkdir()
    paths = [folder / "a.replay", folder / "b.REPLAY", tmp_path / "c.replay"]
    for replay, path in zip(random_play(seeds=(1, 2, 3)), paths, strict=True):
        replay.save(path)
    for stray in ("notes.txt", "._a.replay"):
        (folder / stray).write_text("not a replay")
    assert run_command("dataset", "demos-v0", folder, paths[2]) == 0
    assert [episode.infos["episode_seed"][0] for episode in assert_true_to_its_env("demos-v0")] == [1, 2, 3]
    paths[1].write_bytes(paths[1].read_bytes()[:-1])
    assert run_command("dataset", "demos-v1", folder) == 1
    assert "b.REPLAY: The replay is cut short" in capsys.readouterr().err
    assert list(minari.list_local_datasets()) == ["demos-v0"]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("Raindrop-v1", "Did you mean 'Raindrop-v0'"),
        ("a.replay --agent expert", "go with an id"),
        ("a.replay --set gravity=1", "gravity"),
        ("a.replay --epsilon 0.1", "go with an id"),
        ("Raindrop-v0 --epsilon 30", "--epsilon must be a number from 0 to 1"),
        ("Raindrop-v0 --episodes 0", "--episodes"),
        (f"Raindrop-v0 --seed {raingym.TEST_SEEDS[0]}", "--seed"),
        ("Raindrop-v0 --set seed_range=0,9", "--seed"),
    ],
)
def test_the_command_explains_mistakes(line, words, capsys):
    assert run_command("dataset", "x-v0", *line.split()) == 1
    assert words in capsys.readouterr().err


def test_minari_normalizes_a_datasets_scores_as_evaluate_does():
    stored = raingym.make_dataset("scaled-v0", random_play(frameskip=4))
    report = raingym.evaluate(lambda _: 1, "Raindrop-v0", episodes=1, max_episode_steps=200)
    assert minari.get_normalized_score(stored, report.mean_return) == pytest.approx(report.normalized)


@pytest.mark.parametrize("continuous", [False, True])
def test_epsilon_is_the_share_of_random_actions_and_follows_from_the_episode_seed(continuous):
    still = np.zeros(1, np.float32) if continuous else 1
    keywords = {"epsilon": 0.3, "continuous": continuous, "max_episode_steps": 500}
    first, second = raingym.record(lambda _: still, "Raindrop-v0", seeds=[4, 5], **keywords)
    (alone,) = raingym.record(lambda _: still, "Raindrop-v0", seeds=[5], **keywords)
    assert np.array_equal(alone.actions, second.actions)
    assert not np.array_equal(first.actions, second.actions)
    changed = np.mean([first.actions != still, second.actions != still])
    assert changed == pytest.approx(0.3 if continuous else 0.2, abs=0.04)  # a third of the draws are "still" again


def test_the_commands_epsilon_spoils_the_expert():
    scores = []
    for name, epsilon in (("clean-v0", 0), ("noisy-v0", 0.9)):
        assert (
            run_command("dataset", name, "Raindrop-v0", "--episodes=1", "--set=duration=1800", "--epsilon", epsilon)
            == 0
        )
        scores.append(assert_true_to_its_env(name)[0].rewards.sum())
    assert scores[1] < 0.7 * scores[0]
    assert minari.load_dataset("noisy-v0").storage.metadata["algorithm_name"] == "expert, epsilon 0.9"


@pytest.mark.filterwarnings("ignore:.*is set to None")
def test_a_dataset_has_the_metadata_and_namespaces_that_minari_would_give_it():
    ours = raingym.make_dataset("rain/deep/ours-v0", random_play(), algorithm="mine").storage.metadata
    assert [Path(name).as_posix() for name in minari.namespace.list_local_namespaces()] == ["rain", "rain/deep"]
    given = {
        key: ours[key] for key in ("algorithm_name", "description", "requirements", "ref_min_score", "ref_max_score")
    }
    theirs = minari.create_dataset_from_buffers("theirs-v0", [], env="Raindrop-v0", **given).storage.metadata
    assert ours.keys() == theirs.keys()


def test_empty_files_in_a_folder_are_left_out_and_patterns_are_expanded(tmp_path, capsys):
    for replay, name in zip(random_play(seeds=(1, 2)), ("a[1].replay", "b.replay"), strict=True):
        replay.save(tmp_path / name)
    assert run_command("dataset", "pattern-v0", tmp_path / "*.replay", tmp_path / "a[1].replay") == 0
    assert [episode.infos["episode_seed"][0] for episode in minari.load_dataset("pattern-v0")] == [1, 2]
    (tmp_path / "c.replay").touch()
    assert run_command("dataset", "folder-v0", tmp_path) == 0
    assert "c.replay is empty, and is left out" in capsys.readouterr().err
    assert minari.load_dataset("folder-v0").total_episodes == 2


def test_an_episode_that_a_participant_ended_before_its_first_step_is_left_out(tmp_path, capsys):
    file = json.loads((ROOT / "tests" / "samples" / "participant-v1.json").read_bytes())
    first, second = file["episodes"][2:]
    file["episodes"] = [first | {"actions": [], "score": 0, "terminated": False}, second]
    (tmp_path / "ann.json").write_text(json.dumps(file))
    assert run_command("dataset", "ann-v0", tmp_path / "ann.json", "--test-episodes", "--anchors=0,1") == 0
    assert "has no steps, and is left out" in capsys.readouterr().err
    assert [episode.rewards.sum() for episode in minari.load_dataset("ann-v0")] == [second["score"]]


def test_a_view_from_a_config_library_is_stored_so_that_the_env_can_be_recovered():
    raingym.make_dataset("both-v0", random_play(duration=40), obs_type=UserList(["vector", "entities"]))
    assert minari.load_dataset("both-v0").recover_environment().observation_space.keys() == {"vector", "entities"}


def test_a_dataset_of_the_first_release_opens_and_is_true_to_its_env(home):
    shutil.copytree(ROOT / "tests" / "samples" / "dataset-v1", home / "dataset-v1")
    assert assert_true_to_its_env("dataset-v1").total_steps == 40
