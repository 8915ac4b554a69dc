"""Reading a recipe file: ours, or a user's."""

import contextlib
import json
import re
import tomllib
from pathlib import Path

from raingym import games
from raingym.checks import require_known, typed_number, whole_number
from raingym.files import as_path
from raingym.schema import table
from raingym_agents.training.learners.sb3_specs import SHARED_KEYS
from raingym_agents.training.learners.spec import COMMON, OPTIONAL, VIEWS, Keys, LearnerSpec, Recipe
from raingym_agents.training.learners.table import LEARNERS

VERSION = 1
MAX_FILE_BYTES = 2**20

Sections = dict[tuple[str, ...], Recipe]  # by their place in the file: (), ("ppo",), ("ppo", "Flood-v0")


def allowed_keys(spec: LearnerSpec | None) -> Keys:
    """A learner's keys; for None, those that may stand at the top of a file."""
    return COMMON | OPTIONAL | (spec.keys | spec.optional_keys if spec else SHARED_KEYS)


def checked(spec: LearnerSpec | None, values: Recipe) -> Recipe:
    check = table({}, allowed_keys(spec), unknown_key=f"{spec.name if spec else 'shared'} recipe key")
    return check("recipe", {key: _unquoted(value) for key, value in values.items()})


def _unquoted(value: object) -> object:
    """People put numbers in quotes."""
    with contextlib.suppress(ValueError):
        return typed_number(value) if isinstance(value, str) else value
    return value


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


def _parse(text: str) -> Recipe:
    try:
        return tomllib.loads(text, parse_float=typed_number)
    except RecursionError:
        raise ValueError("This is not a recipe: it is nested too deeply") from None
    except tomllib.TOMLDecodeError as problem:
        line = re.search(r"at line (\d+)", str(problem))
        quoted = text.rstrip().split("\n")[: int(line[1]) if line else None][-1].strip()
        raise ValueError(f"This is not valid TOML. {problem}: {quoted[:80]}") from None


def _sections(document: Recipe) -> Sections:
    version = whole_number("version", _unquoted(document.pop("version", VERSION)), 1)
    if version > VERSION:
        raise ValueError(f"It has version {version}, and this release reads up to {VERSION}. Upgrade raingym")
    sections: Sections = {}

    def add(place: tuple[str, ...], values: Recipe) -> None:
        inner = {name: value for name, value in values.items() if isinstance(value, dict) and name != "env"}
        views = [view for view in VIEWS if place and f"{place[0]}-{view}" in LEARNERS]  # [ppo.pixels] is [ppo-pixels]
        known = [LEARNERS, (*games.ids(), *views), ()][len(place)]
        try:
            require_known("section", inner, [*known, "env"])
            own = {key: value for key, value in values.items() if key not in inner}
            sections[place] = sections.get(place, {}) | checked(LEARNERS[place[0]] if place else None, own)
        except ValueError as problem:
            raise ValueError(f"In [{'.'.join(place)}]: {problem}" if place else str(problem)) from None
        for name, value in inner.items():
            add((f"{place[0]}-{name}",) if name in views else (*place, name), value)

    add((), document)
    return sections
