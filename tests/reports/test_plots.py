"""What the plots show, read from the figures themselves."""

from pathlib import Path

import numpy as np
import pytest

import raingym
import raingym_agents
from helpers.reports import CORE, FLOOD, published, report, results_of, runs_of
from raingym.reports import baselines
from raingym.reports.comparison import Comparison

pytest.importorskip("matplotlib")
from matplotlib.figure import Figure
from matplotlib.text import Text

from raingym.reports import curves, figures, plots

SURVIVAL = CORE[0]


def curve(*points):
    return [{"steps": steps, "mean_return": score} for steps, score in points]


def drawn(results):
    return dict(curves.draw(Comparison(results.records, None)))


def levels(panel):
    """The heights of the lines that cross a whole panel."""
    return sorted(line.get_ydata()[0] for line in panel.lines if len(line.get_ydata()) == 2)


def test_the_plots_are_written_and_show_names_as_they_are(monkeypatch):
    name, shown, savefig = r"_a|$b^$ \c & <λ>", {}, Figure.savefig

    def spy(figure, path, format, **options):
        savefig(figure, path, format=format, **(options | {"dpi": 20}))
        shown[figure] = [text.get_text() for text in figure.findobj(Text) if not text.get_parse_math()]

    monkeypatch.setattr(Figure, "savefig", spy)
    results = results_of(name, FLOOD, curve=curve((0, 0), (1000, 9))) + results_of("script", FLOOD, [0.3], steps=0)
    results.write(".")
    names = {"summary", "improvement", "profile", "curves_steps", "curves_score"}
    assert {path.stem for path in Path().glob("*.png")} == names
    assert {path.stem for path in Path().glob("*.pdf") if b"/Type3" not in path.read_bytes()} == names
    assert [any(name in text for text in texts) for texts in shown.values()] == [True] * 5


def test_the_summary_and_the_profile_draw_the_figures_of_the_tables():
    """The runs score 0.4, 0.5 and 0.6, as in the test of the tables."""
    results = results_of(ids=FLOOD, scores=(0.4, 0.5, 0.6)) + results_of("zero", FLOOD, [0], steps=0)
    shown = dict(plots.all_figures(Comparison(results.records, None)))
    score, (profile,) = shown["summary"].axes[0], shown["profile"].axes[0].lines
    assert [line.get_xdata()[0] for line in score.lines] == [0.5, 0]
    assert [(bar.get_x(), bar.get_width()) for bar in score.patches] == [pytest.approx((0.271, 0.499), abs=1e-3)]
    assert np.interp([0.3, 0.45, 0.55, 0.7], *profile.get_data()) == pytest.approx([1, 2 / 3, 1 / 3, 0])


def test_scripts_are_gray_and_the_callers_first_learner_has_the_solid_line():
    styles = figures.styles(Comparison((results_of(ids=FLOOD) + published()).records, None))
    assert [name for name, style in styles.items() if style["color"] in figures.GRAYS] == published().names[:4]
    assert (styles["mine"]["linestyle"], len({style["color"] for style in styles.values()})) == ("-", 7)


def test_curves_are_averaged_on_a_common_axis_and_the_band_stops_at_0_only_if_the_scores_do():
    def mean_curve(start):
        runs = runs_of(ids=FLOOD, scores=(0, 1))
        runs = (run | {"curve": curve((0, start), (end, 10))} for run, end in zip(runs, (100, 199), strict=True))
        return curves.mean_curve(raingym.Results.from_runs(runs).records, "steps")

    places, mean, low, high = mean_curve(0)
    assert (places[100], mean[100], mean[-1]) == pytest.approx((100, (10 + 1000 / 199) / 2, 10))
    assert (low[100], high[100] - mean[100]) == pytest.approx((0, 12.706 * (10 - 1000 / 199) / 2), abs=0.01)
    assert mean_curve(-1)[2, 100] < -20


@pytest.mark.parametrize(("longest", "scale"), [(4000, "linear"), (4001, "log")])
def test_all_panels_have_one_kind_of_axis_which_gives_a_short_run_room(longest, scale):
    results = results_of(ids=CORE[:2], curve=curve((0, 0), (100, 1), (1000, 2)))
    results += results_of("long", CORE[:1], curve=curve((0, 0), (400, 1), (longest, 2)))
    panels = drawn(results)["curves_steps"].axes
    assert [(panel.get_xscale(), bool(panel.get_ylabel())) for panel in panels] == [(scale, True), (scale, False)]
    assert panels[1].lines[0].get_xdata()[0] == (100 if scale == "log" else 0)


def test_the_experts_line_is_of_the_curves_own_episodes_or_is_not_drawn():
    expert = raingym_agents.make("expert", SURVIVAL)
    check = raingym.evaluate(expert, SURVIVAL, seeds=raingym.VALIDATION_SEEDS[:4])
    known, unknown = raingym.Results(), raingym.Results()
    known.add("known", report(SURVIVAL), curve=[(1, check), (2, check)])
    unknown.add("unknown", report(SURVIVAL), curve=[(1, check.mean_return), (2, check.mean_return)])
    shown = drawn(known)
    assert levels(shown["curves_steps"].axes[0])[1:] == [check.mean_return]
    assert (levels(shown["curves_score"].axes[0]), shown["curves_score"].axes[0].lines[0].get_ydata()[0]) == (
        [0, 1],
        1,
    )
    assert [levels(figure.axes[0]) for figure in drawn(known + unknown).values()] == [[], []]


def test_a_curve_has_no_anchors_under_other_settings_or_past_the_episodes_that_we_have():
    off = report(on_protocol=False, off_protocol=["puddles=10, not 50"])
    for keys in ({"curve_episodes": 101}, {"curve_episodes": 4, "report": off}):
        assert baselines.curve_anchors(results_of(ids=FLOOD, **keys).records[0]) is None
    assert all(baselines.curve_anchors(run) for run in published().records if run.curve)


def test_the_headlines_curve_is_the_headline_at_each_step():
    """Half way, the ids' normalised scores are 3 and 0. At the end, they are 7 and 1."""
    runs = [
        run | {"report": report(run["id"], anchors=(10, 20)), "curve": curve((0, 10), (100, middle), (199, end))}
        for run, (middle, end) in zip(runs_of(ids=CORE[:2], scores=[0]), [(40, 80), (5, 20)], strict=True)
    ]
    steps, score, *_ = curves.headline_curve([[run] for run in raingym.Results.from_runs(runs).records])
    np.testing.assert_allclose([steps[100], score[0], score[100], score[-1]], [100, 0, 1, 3])


def test_a_star_in_a_name_is_kept_and_is_no_mark():
    figure = drawn(results_of("A *", FLOOD, [0], curve=curve((1000, 1))))["curves_steps"]
    assert ([text.get_text() for text in figure.legends[0].get_texts()], figure.get_supxlabel()) == (["A *"], "")


def test_a_legend_says_what_an_agent_had_that_the_others_had_not():
    stacked = report(keywords={"frame_stack": 4}, on_protocol=False, off_protocol=["why"])
    results = results_of("a", FLOOD, [0], curve=curve((1000, 1)), report=stacked)
    figure = drawn(results + results_of("b", FLOOD, [0], curve=curve((2000, 1))))["curves_score"]
    assert [text.get_text() for text in figure.legends[0].get_texts()] == [
        "a (1k steps; frame_stack=4) *",
        "b (2k steps)",
    ]
    assert figure.get_supxlabel().startswith("* Not comparable")
