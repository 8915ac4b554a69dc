"""One id, whole: what the engine needs, and how it is shown and described."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from raingym import games
from raingym.engine.spec import Spec
from raingym.render.look import Look


@dataclass(frozen=True, kw_only=True, eq=False)
class Game(Spec):
    title: str
    summary: str  # one line
    reward: str  # in words, for the docs
    ending: str
    look: Look
    # For records read from a file, whose fields are each in range: which of them pass each test between fields.
    sanity: Callable[[Any], dict[str, Any]] | None = None

    @property
    def package(self) -> str:
        """The game's folder. Its `picture` and `controls` modules load only when someone looks or plays."""
        return self.rules.state.__module__.rpartition(".")[0]

    def __reduce__(self) -> tuple[Any, ...]:
        return games.load, (self.id,)
