"""A report's tables say the same in Markdown, CSV and LaTeX, and a user's text stays text in each."""

import json
import shutil
import subprocess
import warnings
from pathlib import Path

import pytest

import raingym
from helpers.reports import FLOOD, csv_rows, on_track, report, results_of, runs_of
from helpers.training import command
from raingym.reports import latex
from raingym.tracks import verify

pytestmark = [pytest.mark.usefixtures("base_install"), pytest.mark.filterwarnings("ignore::UserWarning")]

SAMPLES = Path(__file__).parents[1] / "samples"
AWKWARD = r"=_a|$b^$ \c & <λ> 100%"


def text(name):
    return Path("report", name).read_text("utf-8")


def in_print(name):
    """What a LaTeX table shows a reader, which leaves out its comments."""
    return " ".join(line for line in text(name).splitlines() if not line.startswith("%"))


def markdown_rows(first):
    lines = (line for line in text("table.md").splitlines() if line.startswith(f"| {first} "))
    return [[cell.strip() for cell in line.strip("|").split("|")] for line in lines]


def test_each_format_has_the_figures_that_were_worked_out_by_hand():
    """The runs score 0.4, 0.5 and 0.6, so the standard error is 0.05774, and t is 4.303."""
    runs = runs_of(ids=FLOOD, scores=(0.4, 0.5, 0.6), steps=2000)
    raingym.Results.from_runs(run | {"cpu_seconds": 1000 * (1 + run["seed"])} for run in runs).write("report")
    score, bootstrap = "0.500 [0.271, 0.770]", "0.500 [0.400, 0.600]"
    assert markdown_rows("mine") == [["mine", "3", "2k", score, *[bootstrap] * 4]]
    assert markdown_rows("Flood-v0") == [
        ["Flood-v0", "mine", "3", "45.9 [23.3, 68.5]", "0.50 [0.25, 0.75]", "2,000", "2,000"]
    ]
    (summary,), (scores,) = csv_rows("report/summary.csv"), csv_rows("report/scores.csv")
    figures = [summary["score_low"], summary["score_high"], scores["normalized_low"], scores["cpu_seconds"]]
    assert list(map(float, figures)) == pytest.approx([0.271, 0.770, 0.2516, 2000], abs=5e-4)
    assert [row["normalized"] for row in csv_rows("report/results.csv")] == ["0.4", "0.5", "0.6"]
    assert r"0.500\\[-0.5ex]{\tiny [0.271, 0.770]}" in in_print("summary.tex")
    assert r"45.9\\[-0.5ex]{\tiny [23.3, 68.5]}" in in_print("scores.tex")


def test_the_base_install_writes_every_table_and_names_stay_text_in_each():
    results = results_of(AWKWARD, FLOOD, (0.2, 0.5))
    results.add(AWKWARD, report(normalized=0.7, on_protocol=False, off_protocol=["a_b=1"]), seed=2)
    results.save("mine.json")
    with warnings.catch_warnings(action="always"):
        status, printed = command("report", "mine.json", "--baselines")
    assert (status, "plots extra" in printed, text("table.md") in printed) == (0, True, True)
    assert r"| =\_a\|\$b^\$ \\c &amp; &lt;λ&gt; 100% \* | 3 " in printed
    for name in ("summary", "scores", "improvement"):
        escaped = r"=\_a\textbar{}\$b\textasciicircum{}\$ \textbackslash{}c \& \textless{}\ensuremath{\lambda}"
        assert rf"{escaped}\textgreater{{}} 100\% * " in in_print(f"{name}.tex")
        assert any(row["agent"] == f"'{AWKWARD}" and "a_b=1" in row["notes"] for row in csv_rows(f"report/{name}.csv"))
    assert len(csv_rows("report/results.csv")) == 3 + 4 + 5 + 3


def test_all_that_makes_runs_unlike_shows_in_every_format():
    runs = runs_of(ids=FLOOD, steps=1000) + runs_of("other", FLOOD, steps=4000)
    runs[0]["steps"] = 100
    for run in runs[3:]:
        run["report"] |= {"rules": "edited", "obs_type": "tokens"}
    raingym.Results.from_runs(runs).save("in/mine.json")
    Path("in/cut.json").write_text("{")
    raingym.Results.load("in").write("report")
    names = [
        "table.md",
        "results.csv",
        *(f"{n}.{s}" for n in ("summary", "scores", "improvement") for s in ("csv", "tex")),
    ]
    for told in ("after 100 steps", "mine 1k, other 4k", "the rules edited", "type=tokens", "skipped: cut.json"):
        assert [name for name in names if told not in in_print(name)] == []
    assert markdown_rows("Flood-v0")[0][1::4] == [r"mine \*", "100 to 1k"]
    assert [csv_rows("report/summary.csv")[0][key] for key in ("steps_min", "steps_max")] == ["100", "1000"]


@pytest.mark.parametrize(
    ("keys", "is_marked"),
    [
        ({"report": report(split="train")}, True),
        ({"report": report(anchors=(0, 50))}, True),
        ({"report": report(anchors_source="defaults")}, True),
        ({"report": report(continuous=True)}, True),
        ({"report": report(obs_type="tokens")}, True),
        ({"report": report(settings={"frameskip": 2})}, True),
        ({"steps": 10}, True),
        ({"steps": 1001}, True),
        (None, True),
        ({"report": report(palette="train")}, False),
        ({"config": 1, "notes": ["a note"], "declared_steps": 5}, False),
    ],
    ids=range(11),
)
def test_an_asterisk_marks_an_agent_only_if_one_of_its_runs_is_not_comparable_or_is_missing(keys, is_marked):
    first, second = runs_of(ids=FLOOD, scores=(0.1, 0.2), **on_track(seeds=(0, 1)))
    page = raingym.Results.from_runs([first, second | keys] if keys else [first]).write("report")
    assert [r"| mine \* " in page, r"\* Not comparable" in page, "* Not comp" in in_print("summary.tex")] == [
        is_marked
    ] * 3


def test_a_palette_that_pixels_show_keeps_its_row():
    also = {"palette=held_out": report(palette="held_out", obs_type="pixels")}
    assert "| palette=held_out " in results_of(ids=FLOOD, scores=[0.5], also=also).write("report")


def begin(folder, seed=0, name="bob.py", failure=None, env_id="Flood-v0", **recipe):
    Path(folder).mkdir(parents=True)
    plan = {"format": "raingym run", "version": 1, "algo": name, "id": env_id, "seed": seed, "recipe": recipe}
    Path(folder, "run.json").write_text(json.dumps(plan))
    if failure:
        Path(folder, "failure.txt").write_text(failure, "utf-8")


def test_a_run_that_was_begun_and_has_no_result_gets_a_row_that_says_why():
    begin("in/bob", failure="SyntaxError:\n<b>")
    assert command("report", "in")[0] == 0
    assert markdown_rows("Flood-v0") == [["Flood-v0", r"bob.py \*", "0", "SyntaxError: &lt;b&gt;"]]
    results_of("ppo", FLOOD, origin="sweep").save("in/results.json")
    begin("in/late", 3, "ppo"), begin("in/done-elsewhere", 2, "ppo")
    assert command("report", "in", "--baselines")[0] == 0
    assert [(row["algo"], row["seed"], row["failure"]) for row in csv_rows("report/results.csv") if row["failure"]] == [
        ("ppo (sweep)", "3", "it was stopped, or is still running"),
        ("bob.py", "0", "SyntaxError: <b>"),
    ]
    assert "& no result" in in_print("scores.tex")
    assert "seed 3 has no result" in in_print("summary.tex")


def failures():
    return [(row["algo"], row["seed"]) for row in csv_rows("report/results.csv") if row["failure"]]


def test_a_run_with_no_result_belongs_to_its_own_track():
    results_of("ppo", FLOOD, origin="sweep", **on_track()).save("in/tiny.json")
    begin("in/a", 0, "ppo", track="big"), begin("in/b", 3, "ppo", track="big"), begin("in/c", 4, "ppo", track="tiny")
    raingym.Results.load("in").write("report")
    assert failures() == [("ppo", "4"), ("ppo (big)", "0"), ("ppo (big)", "3")]
    raingym.Results.load("in").on_track("tiny").write("report")
    assert failures() == [("ppo", "4")]


@pytest.mark.parametrize(("origin", "expected"), [("sweep", [("bob.py", "0")]), ("own", [])])
def test_a_sweeps_results_file_shows_the_runs_beside_it_that_have_no_result(origin, expected):
    results_of(ids=FLOOD, origin=origin).save("in/results.json")
    begin("in/runs/bob")
    assert command("benchmark", "--from", "in/results.json", "--out", "report")[0] == 0
    assert failures() == expected


def swept_with_gaps():
    """A sweep's folder, with one finished run, one that failed and one file that cannot be read."""
    shutil.copytree(SAMPLES / "run-v1", "sweep/runs/first")
    begin("sweep/runs/bob", failure="KeyError: 'x'", env_id="Raindrop-v0")
    Path("sweep/runs/cut.json").touch()
    raingym.Results.load("sweep/runs").save("sweep/results.json")


def test_a_results_file_carries_its_failed_runs_and_skipped_files_wherever_it_is_copied():
    swept_with_gaps()
    shutil.copy("sweep/results.json", "copy.json")
    with pytest.warns(UserWarning, match="skipped: cut.json is empty"):
        (raingym.Results() + raingym.Results.load("copy.json")).save("again/copy.json")
    page = raingym.Results.load("sweep/runs").write("report")
    assert ("seed 0 has no result: KeyError: 'x'" in page, "skipped: cut.json is empty" in page) == (True, True)
    for place in ("copy.json", "again", "sweep/results.json"):
        assert raingym.Results.load(place).write("report") == page


def test_what_a_sweeps_folder_says_now_counts_before_its_copy_and_only_once():
    swept_with_gaps()
    Path("sweep/runs/bob/failure.txt").write_text("Out of memory")
    assert raingym.Results.load("sweep").write("report").count("A file was skipped") == 1
    Path("sweep/runs/cut.json").unlink()
    assert "skipped" not in raingym.Results.load("sweep").write("report")
    assert [row["failure"] for row in csv_rows("report/results.csv")] == ["", "Out of memory"]


def test_verifying_a_folder_heeds_what_is_missing_there_and_not_what_its_files_recall():
    swept_with_gaps()
    Path("handed-in").mkdir()
    shutil.copy("sweep/results.json", "handed-in")
    for place, problems in (("handed-in", 0), ("sweep", 2)):
        assert (len(verify.read([Path(place)], unread := [])), len(unread)) == (1, problems)


def test_saving_forgets_a_failed_run_only_once_it_has_a_result():
    swept_with_gaps()
    finished = raingym.Results.from_runs(raingym.Results.load("sweep").runs)
    with pytest.raises(FileExistsError, match=r"would lose 1 stored run, such as seed 0 of bob\.py on Raindrop-v0"):
        finished.save("sweep/results.json")
    (finished + results_of("bob.py", ["Raindrop-v0"], [0.5], origin="sweep")).save("sweep/results.json")
    assert b"unfinished" not in Path("sweep/results.json").read_bytes()


def test_the_summary_says_that_it_leaves_out_an_id_on_which_no_run_has_a_result():
    results_of(ids=FLOOD, origin="sweep").save("in/mine.json")
    begin("in/crashed", 0, "mine", env_id="Boomshine-v0")
    raingym.Results.load("in").write("report")
    assert all("leave out Boomshine-v0" in in_print(name) for name in ("summary.tex", "summary.csv", "table.md"))


def test_control_codes_in_a_failure_are_shown_escaped():
    begin("in/bob", failure="\x1b[2Jgone\0")
    assert "\x1b" not in raingym.Results.load("in").write("report")
    assert csv_rows("report/scores.csv")[0]["failure"] == r"\x1b[2Jgone\x00"


def test_a_files_name_that_is_not_text_is_shown_escaped():
    results_of(ids=FLOOD).save("in/mine.json")
    try:
        Path("in", "caf\udce9.json").touch()
    except (OSError, UnicodeError):
        pytest.skip("This file system takes only names that are text")
    assert r"caf\\udce9.json is empty" in raingym.Results.load("in").write("report")


@pytest.mark.parametrize(
    ("name", "stored"),
    [("Q(λ)", "Q(λ)"), ("a2c", "a2c"), ("3e-4", "'3e-4"), ("1/2", "'1/2"), ("True", "'True"), ("@me", "'@me")],
)
def test_excel_reads_a_name_as_it_was_written(name, stored):
    results_of(name, FLOOD, [0.5], steps=0).write("report")
    assert csv_rows("report/scores.csv")[0]["agent"] == stored
    assert Path("report/scores.csv").read_bytes().startswith(b"id," if name.isascii() else b"\xef\xbb\xbfid,")


def test_latex_spells_accents_and_greek_and_keeps_pairs_of_dashes_apart():
    assert latex.escaped("Čó--ϵß") == r"\v{C}\'{o}-{}-\ensuremath{\epsilon}{\ss}"
    assert latex.escaped("李") == r"{\ifdefined\Umathchar 李\else[U+674E]\fi}"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_any_name_compiles_under_pdflatex():
    letters = "".join(map(chr, [*range(32, 127), *range(160, 0x250), *range(0x370, 0x460), *range(0x2010, 0x2027)]))
    runs = runs_of("[*] 李 🙂", FLOOD, notes=[letters + "".join(latex._SPELLINGS)]) + runs_of(AWKWARD, FLOOD)
    raingym.Results.from_runs(runs).write("report")
    tables = "".join(rf"\input{{report/{name}}}\newpage" for name in ("summary", "scores", "improvement"))
    Path("paper.tex").write_text(rf"\documentclass{{article}}\begin{{document}}{tables}\end{{document}}")
    done = subprocess.run(["pdflatex", "-draftmode", "-interaction=nonstopmode", "paper"], capture_output=True)
    assert [line for line in done.stdout.splitlines() if line.startswith(b"!")] == []
    assert done.returncode == 0


def test_the_probabilities_of_improvement_are_of_the_best_eight_learners_with_no_pair_twice():
    many = (results_of(f"n{number}", FLOOD, [number / 10]) for number in range(10))
    assert "only of the 8 learners with the highest IQM" in sum(many, raingym.Results()).write("report")
    pairs = [(row["agent"], row["over"], row["probability"]) for row in csv_rows("report/improvement.csv")]
    assert sorted(pairs) == [(f"n{high}", f"n{low}", "1.0") for high in range(2, 10) for low in range(2, high)]
    assert all(f"n{number}" in in_print("scores.tex").partition(r"\parbox")[0] for number in range(10))


def test_the_command_compares_only_the_runs_of_a_track():
    (results_of(ids=FLOOD, **on_track()) + results_of("loose", FLOOD)).save("mine.json")
    assert "## Normalised scores on tiny" in command("report", "mine.json", "--track", "tiny", "--baselines")[1]
    assert {(row["algo"], row["track"]) for row in csv_rows("report/results.csv")} == {("mine", "tiny")}
    assert "Unknown track 'core-1M'" in command("report", "mine.json", "--track", "core-1M", "--baselines")[1]


def test_a_sweeps_from_takes_any_results_file():
    assert command("benchmark", "--from", SAMPLES / "results-v2.json", "--out", "out")[0] == 0
    assert [row["algo"] for row in csv_rows("out/results.csv")] == ["my-pqn"] * 2


def test_other_conditions_have_a_table_without_a_palette_that_an_old_sweep_could_not_see():
    also = {"palette=held_out": report(palette="held_out"), "split=train": report(normalized=0.25, split="train")}
    results_of(ids=FLOOD, scores=[0.5], also=also).write("report")
    assert [(row["condition"], row["normalized"]) for row in csv_rows("report/also.csv")] == [("split=train", "0.25")]
    assert markdown_rows("Flood-v0")[1][1:3] == [r"mine \*", "split=train"]
    assert "palette=held_out is left out" in text("table.md")
