"""What explains a score: the events that a game counts, and why an episode ended. No observation or info holds them."""

from dataclasses import dataclass

import numpy as np

from raingym.engine.records import Field

MAX_COUNT = 2**31 - 1


@dataclass(frozen=True)
class Counter(Field):
    """A field that counts one kind of event."""

    doc: str
    needs: str | None = None  # a setting


@dataclass(frozen=True)
class Ending(Field):
    """A flag that says why an episode ended."""

    words: str
    is_seldom_used = True


def counter(doc: str, *, needs: str | None = None) -> int:
    """A field that counts an event in each episode. Rules add to it, and its name is the event's name.

    Where several ids share one state, only those that offer the setting that it `needs` have the event.
    """
    return Counter(np.dtype("i"), 0, MAX_COUNT, doc, needs)  # type: ignore[return-value]


def ending(words: str) -> bool:
    """A flag that rules set as they end an episode, to give these few words as the reason, such as "drowned"."""
    return Ending(np.dtype("?"), 0, 1, words)  # type: ignore[return-value]
