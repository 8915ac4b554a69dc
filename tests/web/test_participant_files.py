"""A participant's file is untrusted. The sample came from a study's page in Chromium, with scripted keys and clicks."""

import json
from dataclasses import replace

import pytest

import raingym
from helpers.envs import ROOT
from helpers.states import run_command
from raingym import TEST_SEEDS, FormatError
from raingym.evaluation.explain import explain_replays
from raingym.evaluation.recording import report_of
from raingym.replay import folder, participant
from raingym_cli import options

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


def file_of(name, *episodes, **more):
    """Episodes of Boomshine Classic from the sample, whose scores are 1 and 4. None is one that was ended at once."""
    contents = json.loads(SAMPLE.read_bytes()) | {"participant": name, **more}
    at_once = {"actions": [], "score": 0, "terminated": False}
    played = zip(contents["episodes"][2:], episodes, strict=False)
    return contents | {"episodes": [each | (at_once if edits is None else edits) for each, edits in played]}


def report(tmp_path, capsys, files, *flags, status=0):
    for name, contents in files.items():
        (tmp_path / name).write_text(json.dumps(contents))
    assert run_command("replay", tmp_path, "--report", *flags) == status
    out = capsys.readouterr().out
    return [json.loads(line) for line in out.splitlines()] if flags else out


def test_a_folder_gives_a_row_for_each_person_and_an_interval_over_people(tmp_path, capsys):
    files = {"a.json": file_of("ann", None, None), "b.json": file_of("bob", {}, {}), "run.json": {"steps": 1}}
    files["c.json"] = file_of("Иван\n", None, {})
    *rows, group = report(tmp_path, capsys, files, "--json")
    assert [(row["participant"], row["returns"]) for row in rows] == [
        ("ann", [0, 0]),
        ("bob", [1, 4]),
        ("Иван\n", [0, 4]),
    ]
    # The means are 0, 2.5 and 2, with a standard error of 0.7638, and Student's t for two degrees of freedom is 4.303.
    assert (group["people"], group["episodes"], group["returns"], group["mean_return"]) == (3, 2, [0, 2.5, 2], 1.5)
    assert group["return_interval"] == pytest.approx([-1.786, 4.786], abs=0.001)
    lines = [line.split() for line in report(tmp_path, capsys, {}).splitlines()]
    assert ["3", "people", "1.50", "-1.79", "to", "4.79"] in [line[:6] for line in lines]
    assert ["'Иван\\n'", "2", "2.00"] in [line[:3] for line in lines]


@pytest.mark.filterwarnings("ignore:.*only repeats")
def test_a_file_that_arrived_twice_or_half_way_counts_once_and_one_person_gets_the_plain_report(tmp_path, capsys):
    (alone,) = report(tmp_path, capsys, {"ann.json": file_of("ann", {}, {})}, "--json")
    under_way = {
        "actions": file_of("", {})["episodes"][0]["actions"][:2],
        "score": 0,
        "terminated": False,
        "ended": None,
    }
    files = {"a-half.json": file_of("ann", under_way), "ann_again.json": file_of("ann", {}, {})}
    assert report(tmp_path, capsys, files, "--json") == [alone]
    assert alone == json.loads(json.dumps(report_of([folder.load(SAMPLE / n) for n in "34"]).to_dict())) | {
        "paths": [str(tmp_path / "ann.json" / number) for number in "12"]
    }


def test_a_second_try_and_an_edited_file_stay_out_of_the_group_and_unfilled_ids_are_different_people(tmp_path, capsys):
    later, unfilled = {"started": "2030-01-01T00:00:00.000Z"}, "{{%PROLIFIC_PID%}}"
    files = {"1.json": file_of("ann", later, {}), "2.json": file_of("ann", None, None)}
    files |= {"3.json": file_of("bob", {"score": 9}, {})}
    files |= {"4.json": file_of(unfilled, {}, None), "5.json": file_of(unfilled, later, {})}
    *rows, group = report(tmp_path, capsys, files, "--json", status=1)
    assert [row["source"][-6] for row in rows if row["left_out"]] == ["1", "3"]
    assert (group["participants"], group["mean_return"]) == (["ann", unfilled, unfilled], (0 + 0.5 + 2.5) / 3)


def test_studies_and_agents_are_kept_apart_and_a_damaged_file_is_named(tmp_path, capsys):
    files = {f"{name}.json": file_of(name, {}, study=study) for name, study in zip("abc", "xxy", strict=True)}
    raingym.record(lambda _: 0, CHAIN, seeds=TEST_SEEDS[:1])[0].save(tmp_path / "agent.replay")
    lines = report(tmp_path, capsys, files, "--json")
    assert [(line["study"], line["participants"]) for line in lines if "people" in line] == [
        ("x", ["a", "b"]),
        ("y", ["c"]),
    ]
    assert lines[-1]["paths"] == [str(tmp_path / "agent.replay")]
    (tmp_path / "cut.json").write_bytes(SAMPLE.read_bytes()[:100])
    assert run_command("replay", tmp_path) == 1
    assert "cut.json is damaged" in capsys.readouterr().err


def test_explain_takes_the_episodes_of_the_whole_group(tmp_path, capsys):
    (alone,) = report(tmp_path, capsys, {"a.json": file_of("ann", {})}, "--json", "--explain")
    *rows, group = report(tmp_path, capsys, {"b.json": file_of("bob", {}, {})}, "--json", "--explain")
    for line, numbers in ((alone, "3"), (group, "334")):
        wanted = explain_replays([folder.load(SAMPLE / number) for number in numbers], options.expert_of(CHAIN))
        assert line["explanation"] == json.loads(json.dumps(wanted.to_dict()))
    assert not any("explanation" in row for row in rows)
    assert run_command("replay", tmp_path, "--explain") == 1


def test_each_folder_of_a_baseline_is_a_person(tmp_path, capsys):
    for name, number in (("ann", "3"), ("bob", "4")):
        folder.Folder(tmp_path / name).add(replace(folder.load(SAMPLE / number), player="person"))
    assert run_command("replay", tmp_path / "ann", tmp_path / "bob", "--report", "--json") == 0
    *rows, group = map(json.loads, capsys.readouterr().out.splitlines())
    assert ([row["returns"] for row in rows], group["people"]) == ([[1], [4]], 2)


def test_a_copy_of_a_baselines_folder_is_no_second_person_but_two_who_made_the_same_click_are(tmp_path, capsys):
    played = {"ann": "12", "ann - Copy": "12", "ann on Monday": "1", "bob": "3", "cat": "3"}
    for name, numbers in played.items():
        for number in numbers:
            folder.Folder(tmp_path / name).add(replace(folder.load(SAMPLE / number), player="person"))
    assert run_command("replay", *(tmp_path / name for name in played), "--report", "--json") == 0
    printed = capsys.readouterr()
    groups = [line["participants"] for line in map(json.loads, printed.out.splitlines()) if "people" in line]
    assert groups == [[str(tmp_path / "ann")], [str(tmp_path / "bob"), str(tmp_path / "cat")]]
    assert printed.err.count("only repeats") == 2
