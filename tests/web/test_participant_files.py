"""A participant's file is untrusted. The sample came from a study's page in Chromium, with scripted keys and clicks."""

import json

import pytest

from helpers.envs import ROOT
from helpers.states import run_command
from raingym import TEST_SEEDS, FormatError
from raingym.replay import folder, participant

SAMPLE = ROOT / "tests" / "samples" / "participant-v1.json"
RAIN, CHAIN = "RaindropSurvival-v0", "BoomshineClassic-v0"


def outcomes(path):
    replays = map(folder.load, folder.find([path]))
    return [(each.id, each.episode_seed - TEST_SEEDS[0], len(each), each.score, each.terminated) for each in replays]


def edited(tmp_path, edit):
    contents = json.loads(SAMPLE.read_bytes())
    edit(contents, contents["episodes"][0])
    (path := tmp_path / "edited.json").write_text(json.dumps(contents))
    return path


def test_a_version_1_file_verifies():
    assert outcomes(SAMPLE) == [
        (RAIN, 0, 333, 1, True),
        (RAIN, 1, 10, 0, False),
        (CHAIN, 0, 3, 1, True),
        (CHAIN, 1, 3, 4, True),
    ]
    assert folder.load(SAMPLE / "3").player == "scripted"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_it_reads_the_same_after_an_editor_has_saved_it(tmp_path, encoding):
    text = json.dumps(json.loads(SAMPLE.read_bytes()), indent=2)
    (path := tmp_path / "ANN.JSON").write_text(text, encoding, newline="\r\n")
    assert outcomes(path) == outcomes(SAMPLE)


def test_the_command_scores_each_id_and_exports_one_episode(tmp_path, capsys):
    assert run_command("replay", SAMPLE, "--report", "--json") == 0
    reports = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [(report["id"], report["returns"]) for report in reports] == [(RAIN, [1, 0]), (CHAIN, [1, 4])]
    assert run_command("replay", SAMPLE / "4", "--export", tmp_path / "last.html") == 0
    assert f"<title>Replay of {CHAIN}</title>" in (tmp_path / "last.html").read_text("utf-8")
    assert run_command("replay", SAMPLE / "5") != 0
    assert "has 4 episodes" in capsys.readouterr().err


def test_an_edited_score_is_named_and_the_other_episodes_still_verify(tmp_path, capsys):
    path = edited(tmp_path, lambda _, first: first.update(score=99))
    assert run_command("replay", path) != 0
    out, errors = capsys.readouterr()
    assert out.count("verified") == 3
    assert "claims a finished game with a score of 99, but its actions give a finished game with a score of 1" in errors


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda _, first: first.update(terminated=False), "claims an unfinished game"),
        (lambda _, first: first["actions"].append(0), "ends before its actions do"),
        (lambda _, first: first["actions"].insert(0, 3), "action"),
        (lambda _, first: first["actions"].insert(0, 10**30), "action"),
        (lambda _, first: first["actions"].insert(0, "1"), "whole numbers"),
        (lambda _, first: first["settings"].update(catcher_radius=60), "its catcher_radius is 60, not 30"),
        (lambda _, first: first["settings"].update(render_mode="human"), "render_mode"),
        (lambda _, first: first.update(id="this:Other-v0"), "not registered"),
        (lambda file, _: file["episodes"].pop(0), "one has been removed or moved"),
        (lambda file, first: file["episodes"].insert(0, first), "one has been removed or moved"),
        (lambda file, first: file.update(episodes=[first] * 1001), "1 to 1,000 episodes"),
        (lambda file, first: file.update(episodes=[first | {"actions": [1] * 2**20}] * 3), "the limit is 2,097,152"),
        (lambda file, _: file.update(notes=" " * participant.MAX_BYTES), "too large"),
        (lambda file, _: file.update(participant="x" * 201), "up to 200 characters"),
        (lambda file, _: file.update(version=2), "newer raingym"),
        (lambda file, _: file.pop("format"), "is not a participant's file"),
    ],
)
def test_an_edited_or_oversized_file_is_refused(tmp_path, edit, cause):
    with pytest.raises(FormatError, match=cause):
        outcomes(edited(tmp_path, edit))
