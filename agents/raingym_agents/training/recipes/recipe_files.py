"""Reading a recipe file: ours, or a user's."""

import json
import re
import tomllib
from pathlib import Path
from typing import Any

from raingym import games
from raingym.checks import typed_number, unknown, whole_number
from raingym.files import as_path
from raingym_agents.training.learners.table import LEARNERS
from raingym_agents.training.recipes import algos, keys

VERSION = 1
MAX_FILE_BYTES = 2**20

Sections = dict[tuple[str, ...], dict[str, Any]]  # by their place in the file: (), ("ppo",), ("ppo", "Flood-v0")


def read(path: Path) -> Sections:
    """A recipe file's sections. Every one is checked, used or not, so that no slip goes unseen."""
    with open(as_path(path), "rb") as file:
        data = file.read(MAX_FILE_BYTES + 1)
    try:
        if len(data) > MAX_FILE_BYTES:
            raise ValueError("It is over the limit of 1 MiB for a recipe file")
        if not (text := _text(data)).strip():
            raise ValueError("It is empty")
        return _sections(_parse(text))
    except ValueError as problem:
        raise ValueError(f"{path}: {problem}") from None


def _text(data: bytes) -> str:
    # Keys and values are ASCII, so a byte from an older encoding can only matter in a comment, where it does not.
    text = data.decode(json.detect_encoding(data), errors="replace")
    return re.sub(r"\r\n?", "\n", text).translate(str.maketrans("\xa0\u201c\u201d\u2018\u2019", " \"\"''"))


def _parse(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text, parse_float=typed_number)
    except RecursionError:
        raise ValueError("This is not a recipe: it is nested too deeply") from None
    except tomllib.TOMLDecodeError as problem:
        line = re.search(r"at line (\d+)", str(problem))
        quoted = text.rstrip().split("\n")[: int(line[1]) if line else None][-1].strip()
        raise ValueError(f"This is not valid TOML. {problem}: {quoted[:80]}") from None


def _sections(document: dict[str, Any]) -> Sections:
    version = whole_number("version", keys.unquoted(document.pop("version", VERSION)), 1)
    if version > VERSION:
        raise ValueError(f"It has version {version}, and this release reads up to {VERSION}. Upgrade raingym")
    sections: Sections = {}

    def add(place: tuple[str, ...], table: dict[str, Any]) -> None:
        inner = {name: value for name, value in table.items() if isinstance(value, dict) and name != "env"}
        views = LEARNERS[place[0]].views if place and place[0] in LEARNERS else ()  # [ppo.pixels] means [ppo-pixels]
        known = [algos.by_name(), (*games.ids(), *views), ()][len(place)]
        try:
            if strange := [name for name in inner if name not in known]:
                raise ValueError(unknown("section", strange[0], (*known, "env")))
            own = {key: value for key, value in table.items() if key not in inner}
            sections[place] = sections.get(place, {}) | algos.checked(algos.named(place[0]) if place else None, own)
        except ValueError as problem:
            raise ValueError(f"In [{'.'.join(place)}]: {problem}" if place else str(problem)) from None
        for name, value in inner.items():
            add((f"{place[0]}-{name}",) if name in views else (*place, name), value)

    add((), document)
    return sections
