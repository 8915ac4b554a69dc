import runpy

import pytest

import raingym
from helpers.envs import ROOT

TOOL = runpy.run_path(str(ROOT / "tools" / "game_docs.py"))
PAGES = sorted(TOOL["PAGES"].glob("*.md"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_tables_are_those_of_the_code(page):
    text = page.read_text(encoding="utf-8")
    assert text == TOOL["rewritten"](text), "run tools/game_docs.py"


def test_every_id_is_on_a_page():
    marked = " ".join(TOOL["MARK"].search(page.read_text(encoding="utf-8"))[1] for page in PAGES)
    assert sorted(marked.split()) == sorted(raingym.IDS)
