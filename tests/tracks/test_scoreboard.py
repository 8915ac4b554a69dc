"""Every submission in scoreboard/ is verified, and the page and the published runs are made from them."""

import runpy
import shutil
import types

import pytest

import raingym
from helpers.envs import ROOT
from raingym.runs import file
from raingym.tracks.verify import verify

tool = types.SimpleNamespace(**runpy.run_path(str(ROOT / "tools" / "scoreboard.py")))
ONE = tool.FOLDER / "memory-10M" / "pqn"


@pytest.mark.parametrize("place", sorted(tool.FOLDER.glob("*/*")), ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_submission_is_whole_and_earns_its_scores(place):
    assert [verdict.problems for verdict in verify([place])] == [[]]


def test_the_page_and_the_published_runs_are_those_of_the_folder():
    entries = tool.submissions()
    assert tool.PAGE.read_text("utf-8") == tool.page(entries), "run tools/scoreboard.py"
    published = [run for run in raingym.Results.published().records if run.track]
    assert published == tool.published(entries), "run tools/scoreboard.py"
    assert {(run.track_name, run.name) for run in published} == {
        ("core-1M", "sb3-ppo"),
        *((track, name) for track in raingym.TRACKS for name in ("fast-ppo", "pqn")),
    }
    assert b'"actions"' not in file.PUBLISHED_TRACKS.read_bytes()


def test_a_new_submission_counts_once_its_declarations_are_filled_in(tmp_path):
    tool.add(ONE, "my_ppo", tmp_path)
    about = tmp_path / "memory-10M" / "my_ppo" / "about.toml"
    with pytest.raises(raingym.FormatError, match="method must be filled in"):
        tool.submissions(tmp_path)
    filled = about.read_text().replace('shaping = ""', 'shaping = "A bonus for moving."').replace('""', '"None."')
    about.write_text(filled, "utf-8-sig", newline="\r\n")
    cells = [cell.strip() for cell in tool.table(tool.submissions(tmp_path)).splitlines()[2].split("|")]
    assert (cells[1], cells[3]) == ("[my_ppo](../scoreboard/memory-10M/my_ppo/about.toml)", "shaping")


@pytest.mark.parametrize(
    ("place", "message"),
    [("memory-10M/other", "must be of other on memory-10M"), ("mine/pqn", "for a released track")],
)
def test_a_submission_lies_under_its_own_track_and_name(place, message, tmp_path):
    shutil.copytree(ONE, tmp_path / place)
    with pytest.raises(ValueError, match=message):
        tool.submissions(tmp_path)
