"""The examples in the README and the docs run, their commands parse, and their links lead somewhere."""

import re
import runpy
import shlex
import sys
import textwrap
import types

import pytest
import typer.main

from helpers.envs import ROOT
from raingym import games
from raingym_cli import application

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
EXTRAS = {  # those that a page's Python needs
    "ecosystem.md": ("train", "data"),
    "environments.md": ("train",),
    "how-to.md": ("train", "data"),
    "multitask.md": ("train", "data"),
    "jax.md": ("jax",),
    "replays.md": ("data",),
    "studies.md": ("train",),
}
FENCE = re.compile(r"^( *)```(\w*)[^\n]*\n(.*?)^\1```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^(?:\$ )?(?:\w+=\S+ )*(?:(?:\.venv/bin/)?raingym|python3? start\.py(?! test)) (.*)", re.M)
LINK = re.compile(r"\]\((?!\w+:|#)([^)#\s]+)")


def blocks(page, *languages):
    """Each fenced block in these languages, and the number of lines above it."""
    text = page.read_text(encoding="utf-8")
    found = (match for match in FENCE.finditer(text) if match[2] in languages)
    return [(text.count("\n", 0, match.start(3)), textwrap.dedent(match[3])) for match in found]


def commands(page):
    """The words of each `raingym` command in the page's shell blocks, up to any pipe or redirection."""
    for _, block in blocks(page, "", "sh", "bash", "shell", "console"):
        for line in COMMAND.findall(block.replace("\\\n", " ")):
            if words := shlex.split(re.split(r" (?:\||>|&&)", line)[0], comments=True):
                yield words


def each_page(has_any, needs=lambda page: ()):
    cases = [
        pytest.param(page, id=page.relative_to(ROOT).as_posix(), marks=pytest.mark.needs(*needs(page)))
        for page in filter(has_any, PAGES)
    ]
    return pytest.mark.parametrize("page", cases)


@each_page(lambda page: blocks(page, "python"), lambda page: EXTRAS.get(page.name, ()))
def test_python_blocks_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))
    module = types.ModuleType("docs_page")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    for lines_above, block in blocks(page, "python"):
        exec(compile("\n" * lines_above + block, str(page), "exec"), vars(module))


@each_page(lambda page: any(commands(page)))
def test_commands_parse_and_name_real_ids(page):
    group = typer.main.get_command(application())
    for name, *words in commands(page):
        if name in ("--help", "--version") or "--help" in words:
            continue
        assert name in group.commands, f"raingym {name}"
        group.commands[name].make_context(f"raingym {name}", list(words))
        assert {word for word in words if re.fullmatch(r"\w+-v\d+", word)} <= {*games.IDS, "Firefly-v0"}


def test_links_lead_to_files():
    links = [(page, link) for page in PAGES for link in LINK.findall(FENCE.sub("", page.read_text(encoding="utf-8")))]
    assert links
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


@pytest.mark.needs("jax")
def test_the_reference_page_is_that_of_the_docstrings():
    tool = runpy.run_path(str(ROOT / "tools" / "reference_docs.py"))
    assert tool["PAGE"].read_text(encoding="utf-8") == tool["page"](), "run tools/reference_docs.py"


def test_the_architecture_page_names_every_file_that_uses_numbas_low_level_interfaces():
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    low_level = re.compile(r"^from (numba\.core|llvmlite)", re.MULTILINE)
    paths = [path for path in (ROOT / "raingym").rglob("*.py") if low_level.search(path.read_text("utf-8"))]
    assert {path.parent for path in paths} == {ROOT / "raingym" / "engine" / "jit"}
    users = {path.name for path in paths}
    assert set(re.findall(r"(\w+\.py)`", page.partition("## Numba's low-level")[2].partition("\n## ")[0])) == users
