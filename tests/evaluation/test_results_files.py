"""The results file, folders of them, and the report that `raingym report` writes."""

import csv
import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import raingym
from helpers.reports import published, report, results_of
from helpers.training import command

SAMPLES = Path(__file__).parents[1] / "samples"
SAMPLE = (SAMPLES / "results-v2.json").read_text("utf-8")
AWKWARD = r"=_a|$b^$ \c & <λ> 100%"
FLOOD = ["Flood-v0"]


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def base_install(monkeypatch):
    for name in ("matplotlib", "torch", "stable_baselines3"):
        monkeypatch.setitem(sys.modules, name, None)


def rows(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_of_format_version_2_opens_whole_however_it_was_saved(encoding):
    Path("mine.json").write_text(SAMPLE, encoding, newline="\r\n")
    results = raingym.Results.load("mine.json")
    assert results.runs == json.loads(SAMPLE)["runs"]
    results.save("again/mine.json")
    assert raingym.Results.load("again").runs == results.runs


@pytest.mark.needs("train")
def test_scalars_of_numpy_and_torch_are_stored_as_numbers():
    import torch

    results, score = raingym.Results(), torch.tensor(2.5, requires_grad=True)
    results.add("a", report(), np.int64(0), zip(np.linspace(0, 10, 4), [np.float32(0.5), 1, score, score], strict=True))
    results.add("a", raingym.Report(**report()), torch.tensor(1), np.array([[1e6, 3]]), cpu_seconds=np.float32(2))
    results.save("a.json")
    curves = [[tuple(point.values()) for point in run["curve"]] for run in raingym.Results.load("a.json").runs]
    assert curves == [[(0, 0.5), (3, 1), (7, 2.5), (10, 2.5)], [(1_000_000, 3)]]


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_folder_gives_each_run_once_whatever_else_it_holds():
    for run in results_of(ids=FLOOD).runs:
        raingym.Results.from_runs([run]).save(f"all/job {run['seed']}/result.json")
    shutil.copytree(SAMPLES / "run-v1", "all/sweep/runs/first")
    shutil.copy(SAMPLES / "results-v1.json", "all/sweep/results.json")
    shutil.copy(SAMPLES / "run-v1-stacked" / "result.json", "all/sweep/runs/first/result-256.json")
    shutil.copytree("all/job 0", "all/.ipynb_checkpoints")
    for name, text in {"config.json": '{"format": [1]}', "list.json": "[]", "log.txt": "{", "._x.json": "\0"}.items():
        Path("all", name).write_text(text)
    results = raingym.Results.load("all")
    assert (len(results), results.names) == (4, ["ppo", "mine"])
    Path("all/empty.json").touch()
    with pytest.warns(UserWarning, match="skipped.*empty.json is empty"):
        assert len(raingym.Results.load("all")) == 4
    Path("all/cut.json").write_text(SAMPLE[:500])
    with pytest.raises(raingym.FormatError, match=r"cut\.json is damaged"):
        raingym.Results.load("all")


def test_two_files_that_disagree_about_a_run_are_both_named():
    for name, score in (("a", 0.1), ("b", 0.2)):
        results_of(ids=FLOOD, scores=[score]).save(f"{name}.json")
    with pytest.raises(ValueError, match=r"in a\.json and in b\.json"):
        raingym.Results.load("a.json", "b.json")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("[]", "not a raingym results file"),
        (SAMPLE.replace('"version": 2', '"version": 3'), "Upgrade raingym"),
        (SAMPLE.replace('"seed": 1', '"seed": "1"'), "Run 2 in bad.json cannot be used: seed must be"),
        (SAMPLE.replace('"name"', '"nome"'), "has no 'name'"),
        (SAMPLE.replace('"normalized": ', '"normalized": 1e3, "x": ', 1), "Unknown report key 'x'"),
        (SAMPLE.replace('"returns": [', '"returns": [1, '), "there are 101 returns"),
    ],
    ids=range(7),
)
def test_a_bad_file_is_named_and_nothing_is_written(text, message):
    Path("bad.json").write_text(text, "utf-8")
    status, printed = command("report", "bad.json")
    assert (status, "bad.json" in printed, Path("report").exists()) == (1, True, False)
    assert message in printed


def test_the_command_needs_something_to_report():
    assert "or --baselines" in command("report")[1]
    assert "holds no results files" in command("report", ".")[1]
    assert "no runs on RaindropNight-v0" in command("report", SAMPLES / "results-v2.json", "--suite", "memory")[1]


@pytest.mark.usefixtures("base_install")
def test_the_base_install_writes_every_table_and_names_stay_text_in_each():
    results = results_of(AWKWARD, scores=(0.2, 0.5))
    results.add(AWKWARD, report(normalized=0.7, on_protocol=False, off_protocol=["a_b=1"]), seed=2)
    results.save("mine.json")
    status, printed = command("report", "mine.json", "--baselines", "--suite", "core", "--out", "paper")
    assert (status, "plots extra" in printed) == (0, True)
    markdown = Path("paper/table.md").read_text("utf-8")
    assert markdown in printed
    assert r"| =\_a\|\$b^\$ \\c &amp; &lt;λ&gt; 100% \* | 11 " in markdown
    for name in ("summary", "scores", "improvement"):
        latex = Path(f"paper/{name}.tex").read_text("utf-8").partition(r"\begin")[2]
        assert r"=\_a\textbar{}\$b\textasciicircum{}\$ \textbackslash{}c \& \textless{}\ensuremath{\lambda}" in latex
        assert "Off-protocol" in latex
        assert any(row["agent"] == f"'{AWKWARD}" and "a_b=1" in row["notes"] for row in rows(f"paper/{name}.csv"))
    (row,) = (row for row in rows("paper/summary.csv") if row["agent"] == "ppo-long")
    due = published().summary()["ppo-long"]
    assert [float(row[key]) for key in ("iqm", "iqm_low", "iqm_high")] == [due["iqm"], *due["iqm_interval"]]
    assert len(rows("paper/results.csv")) == 11 + 5 * (4 + 5 + 3)


@pytest.mark.usefixtures("base_install")
def test_the_probabilities_of_improvement_are_of_the_best_eight_learners_with_no_pair_twice():
    many = (results_of(f"n{number}", FLOOD, [number / 10]) for number in range(10))
    sum(many, raingym.Results()).save("many.json")
    assert "only of the 8 learners with the highest IQM" in command("report", "many.json")[1]
    pairs = [(row["agent"], row["over"], row["probability"]) for row in rows("report/improvement.csv")]
    assert sorted(pairs) == [(f"n{high}", f"n{low}", "1.0") for high in range(2, 10) for low in range(2, high)]


@pytest.mark.needs("train")
def test_a_sweeps_from_takes_any_results_file(monkeypatch):
    monkeypatch.setattr("raingym.reports.plots.draw", lambda *_: [])
    assert command("benchmark", "--from", SAMPLES / "results-v2.json", "--out", "out")[0] == 0
    assert [row["algo"] for row in rows("out/results.csv")] == ["my-pqn"] * 2


@pytest.mark.usefixtures("base_install")
def test_an_old_sweeps_score_in_a_palette_that_it_could_not_see_is_left_out():
    document = json.loads((SAMPLES / "results-v1.json").read_bytes())
    document["runs"][0]["also"] = {"palette=held_out": document["runs"][0]["report"] | {"palette": "held_out"}}
    Path("old.json").write_text(json.dumps(document))
    printed = command("report", "old.json")[1]
    assert "palette=held_out is left out" in printed
    assert "also scored with" not in printed


@pytest.mark.needs("train")
def test_the_plots_show_names_as_they_are_and_an_earlier_reports_plots_go(monkeypatch):
    from matplotlib.figure import Figure
    from matplotlib.text import Text

    name, shown, savefig = AWKWARD[1:], {}, Figure.savefig

    def spy(figure, path, format, **options):
        savefig(figure, path, format=format, **options)
        shown[figure] = [text.get_text() for text in figure.findobj(Text) if not text.get_parse_math()]

    monkeypatch.setattr(Figure, "savefig", spy)
    for stale in ("table.md", "curves_cpu.png", "figure1.png"):
        Path(stale).touch()
    (results_of(name, FLOOD) + published()).write(".")
    plots = {"summary", "improvement", "profile", "curves_steps"}
    assert {path.stem for path in Path().glob("*.png")} == {*plots, "figure1"}
    assert {path.stem for path in Path().glob("*.pdf") if b"/Type3" not in path.read_bytes()} == plots
    assert [any(name in text for text in texts) for texts in shown.values()] == [True] * 4


@pytest.mark.needs("train")
def test_curves_are_averaged_on_a_common_axis():
    from raingym.reports import plots

    runs = [{"curve": [{"steps": 0, "mean_return": 0}, {"steps": end, "mean_return": 10}]} for end in (100, 199)]
    places, mean, low, high = plots.mean_curve(runs, "steps")
    assert (places[100], mean[100], mean[-1]) == pytest.approx((100, (10 + 1000 / 199) / 2, 10))
    assert high[100] - low[100] == pytest.approx(12.706 * (10 - 1000 / 199), abs=0.01)


@pytest.mark.parametrize("name", ["Flood-v0-0", "job.results", ".job.json"])
def test_saving_under_a_name_that_a_folders_report_leaves_out_is_warned_of(name):
    with pytest.warns(UserWarning, match="a report of its folder will leave it out"):
        results_of(ids=FLOOD).save(name)
    assert len(raingym.Results.load(name)) == 3


def test_the_report_of_replays_can_be_added():
    raingym.record(lambda _: 137, "BoomshineClassic-v0", seeds=[1])[0].save("one.replay")
    results = raingym.Results()
    results.add("me", json.loads(command("replay", "one.replay", "--report", "--json")[1]))
    assert results.runs[0]["report"]["seeds"] == [1]
