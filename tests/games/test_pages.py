import runpy

import pytest

import raingym
from helpers.envs import ROOT
from raingym import games

TOOL = runpy.run_path(str(ROOT / "tools" / "game_docs.py"))
PAGES = sorted(TOOL["PAGES"].glob("*.md"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_tables_are_those_of_the_code(page):
    text = page.read_text(encoding="utf-8")
    assert text == TOOL["rewritten"](text), "run tools/game_docs.py"


def test_every_id_is_on_a_page():
    marked = " ".join(ids for page in PAGES for ids in TOOL["MARK"].findall(page.read_text(encoding="utf-8"))).split()
    by_night = [env_id for env_id in raingym.IDS if f"`{env_id}` |" in (TOOL["PAGES"] / "night.md").read_text("utf-8")]
    assert sorted(marked + by_night) == sorted(raingym.IDS)


@pytest.mark.parametrize("day", ["Raindrop-v0", "Flood-v0"])
def test_a_night_id_needs_no_tables_of_its_own(day):
    by_day, by_night = (games.load(env_id) for env_id in (day, day.replace("-", "Night-")))
    assert TOOL["tables"]([by_night]).replace("Night-", "-") == TOOL["tables"]([by_day])
