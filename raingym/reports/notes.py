"""What the reader of a table must be told, and the words for it."""

from collections.abc import Iterable
from typing import NamedTuple

from raingym.schema import as_line


class Note(NamedTuple):
    """With no agent, it bears on the whole report. With no id, it bears on all of the agent's ids."""

    text: str
    agent: str | None = None
    id: str | None = None
    warns: bool = True  # the caller gets a warning too
    marks: bool = False  # the score is not comparable with the others, and has an asterisk


def sentences(notes: Iterable[Note]) -> list[str]:
    """Notes that differ only in their id become one sentence, which is one printable line."""
    ids: dict[tuple[str | None, str], list[str]] = {}
    for note in dict.fromkeys(notes):
        ids.setdefault((note.agent, note.text), []).extend([note.id] if note.id else [])
    found = []
    for (agent, text), each in ids.items():
        place = " on ".join(filter(None, [agent, ", ".join(dict.fromkeys(each))]))
        found.append(as_line(f"{place}: {text}" if place else text).removesuffix(".") + ".")
    return found


def seeds_named(seeds: Iterable[int]) -> str:
    texts = list(map(str, seeds))
    return f"{'seeds' if len(texts) > 1 else 'seed'} {', '.join(texts)}"


def keywords_named(keywords: dict[str, object]) -> str:
    return ", ".join(f"{name}={value}" for name, value in keywords.items())


def steps_named(steps: Iterable[int]) -> str:
    """Such as "1M", or "250k to 4.01M"."""
    ordered = sorted(steps)
    return " to ".join(dict.fromkeys(_rounded(each) for each in (ordered[0], ordered[-1])))


def _rounded(steps: int) -> str:
    number = float(f"{steps:.3g}")
    size, letter = next((each for each in ((1e9, "G"), (1e6, "M"), (1e3, "k")) if number >= each[0]), (1, ""))
    return f"{number / size:g}{letter}"
