"""`raingym eval --record` and `raingym replay`."""

import json

import gymnasium as gym
import pytest

import raingym
from helpers.states import future, run_command
from raingym.replay.folder import Folder, peek
from raingym_cli import replay_command

SOME_IDS = ("Flood-v0", "Raindrop-v0")
EVAL = ("eval", "RaindropSurvival-v0", "--agent", "random", "--episodes", 3, "--json", "--set", "lives=2")


@pytest.fixture
def folder(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert run_command(*EVAL, "--record", "my démos") == 0
    return tmp_path / "my démos"


def test_recording_changes_no_score_and_the_replays_show_those_scores(folder, capsys):
    report = json.loads(capsys.readouterr().out)
    run_command(*EVAL)
    assert json.loads(capsys.readouterr().out) == report
    assert run_command("replay", folder, "--json") == 0
    lines = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    for key, in_report in (("score", "returns"), ("episode_seed", "seeds"), ("steps", "lengths")):
        assert [line[key] for line in lines] == report[in_report]


def test_one_bad_file_is_named_and_the_rest_are_still_verified(folder, capsys):
    bad = sorted(folder.iterdir())[0]
    bad.write_bytes(bad.read_bytes()[:100])
    assert run_command("replay", folder) == 1
    printed = capsys.readouterr()
    assert printed.out.count(": verified. RaindropSurvival-v0") == 2
    assert f"{bad}: The replay is cut short" in printed.err


@pytest.mark.needs("data")
def test_export_and_watch(folder, monkeypatch):
    from PIL import Image

    path, watched = sorted(folder.iterdir())[1], []
    monkeypatch.setattr(replay_command, "_watch", lambda read, start: watched.append((read().episode_seed, start)))
    options = "--export clip.gif --start 1 --seconds 1 --speed 3 --size 100 --watch"
    assert run_command("replay", path, *options.split()) == 0
    with Image.open("clip.gif") as image:
        assert (image.size, image.n_frames) == ((100, 100), 10)
    assert watched == [(raingym.TEST_SEEDS[1], 1)]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["missing.replay"], "missing.replay: No such file"),
        (["."], "has no .replay files"),
        (["my démos", "--watch"], "take one replay"),
        (["my démos", "--speed", "2"], "--speed goes with --export"),
        (["my démos/RaindropSurvival-v0-000000.replay", "--export", "a.avi"], ".gif or .mp4"),
        (["my démos/RaindropSurvival-v0-000000.replay", "--export", "a.txt"], "end it in .html"),
        (["my démos/RaindropSurvival-v0-000000.replay", "--watch", "--start", "9999"], "start must be"),
    ],
)
def test_mistakes_are_explained(folder, words, message, capsys):
    assert run_command("replay", *words) == 1
    assert message in capsys.readouterr().err


def test_the_report_of_recorded_episodes_is_that_of_eval(tmp_path, capsys):
    assert run_command("eval", "BoomshineClassic-v0", "--agent", "random", "--json", "--record", tmp_path) == 0
    expected = json.loads(capsys.readouterr().out)
    assert run_command("replay", tmp_path, "--report", "--json") == 0
    paths = [str(path) for path in sorted(tmp_path.glob("*.replay"))]
    assert json.loads(capsys.readouterr().out) == {**expected, "obs_type": None, "palette": None, "paths": paths}
    assert expected["on_protocol"]
    assert expected["marks"] == [[]] * 100


def test_the_report_marks_each_episode_that_does_not_count(tmp_path, capsys):
    def play(env_id, seed, steps=10**6, options=(), restore=False, **settings):
        with raingym.RecordReplay(gym.make(env_id, **settings), tmp_path) as env:
            env.reset(options={"episode_seed": seed, **dict(options)})
            if restore:
                env.unwrapped.set_state(env.unwrapped.get_state(), seed=1)
            future(env, steps)

    classic, first = "BoomshineClassic-v0", raingym.TEST_SEEDS[0]
    play(classic, first)
    play(classic, first)
    play(classic, 7)
    play(classic, first + 1, frameskip=8)
    play(classic, first + 2, restore=True)
    play("RaindropStory-v0", first, steps=3)
    play("RaindropStory-v0", first + 1, steps=3, options={"money": 9})
    (tmp_path / "cut.replay").write_bytes(b"raingym replay 1\n")
    assert run_command("replay", tmp_path, "--report", "--json") == 1
    printed = capsys.readouterr()
    clicks, story = map(json.loads, printed.out.splitlines())
    assert clicks["marks"] == [[], ["repeated"], ["off protocol"], ["off protocol"], ["off protocol"]]
    assert {"1 of the episodes repeated a seed", "frameskip=8, not 4", "a state was restored"} < {
        *clicks["off_protocol"]
    }
    assert story["marks"] == [["unfinished"], ["unfinished", "off protocol"]]
    assert "the reset option money was passed" in story["off_protocol"]
    assert "cut.replay: The replay is cut short" in printed.err
    run_command("replay", tmp_path, "--report")
    assert f"{classic}-000001.replay: repeated\n" in capsys.readouterr().out


def test_each_id_has_its_own_file_numbers(tmp_path):
    flood, drops = (raingym.record(lambda _: 0, each, seeds=[0], max_episode_steps=1)[0] for each in SOME_IDS)
    folder = Folder(tmp_path)
    for replay in (flood, flood, drops, flood, drops):
        folder.add(replay)
    assert [int(path.stem[-6:]) for path in folder.paths] == [0, 1, 0, 2, 1]


def test_a_replay_keeps_the_name_of_its_player(tmp_path):
    def still(_):
        return 1

    for name in ("", "Zoë's run"):
        still.name = name
        raingym.record(still, "Raindrop-v0", seeds=[0], max_episode_steps=1)[0].save(tmp_path / "a.replay")
        assert raingym.Replay.load(tmp_path / "a.replay").player == peek(tmp_path / "a.replay").player == name
