"""`raingym eval --record` and `raingym replay`."""

import json

import pytest

import raingym
from raingym.replay import player
from state_tools import run_command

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
    monkeypatch.setattr(player, "watch", lambda replay, start: watched.append((replay.episode_seed, start)))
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
        (["my démos/RaindropSurvival-v0-000000.replay", "--watch", "--start", "9999"], "start must be"),
    ],
)
def test_mistakes_are_explained(folder, words, message, capsys):
    assert run_command("replay", *words) == 1
    assert message in capsys.readouterr().err
