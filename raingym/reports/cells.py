"""A table as cells that know their meaning, before any format has been chosen."""

from dataclasses import dataclass
from typing import NamedTuple

from raingym.evaluation.statistics import Interval
from raingym.reports.notes import Note, steps_named

MARKED = "Not comparable with the rest, for the reason in the notes."


class Name(NamedTuple):
    """An agent's name. It is marked if its score is not comparable with the others."""

    text: str
    is_marked: bool = False


class Steps(NamedTuple):
    """The fewest and the most that some runs took, since a mean would be a number that none of them had."""

    low: int
    high: int
    is_rounded: bool = False


class Estimate(NamedTuple):
    value: float
    interval: Interval | None
    digits: int = 3  # that a table shows


Cell = str | int | float | Name | Steps | Estimate | None


class Column(NamedTuple):
    key: str  # in CSV
    title: str | None  # for a reader. Without one, only CSV has the column
    kind: type = str


class Row(NamedTuple):
    cells: tuple[Cell, ...]
    notes: list[Note]


@dataclass(frozen=True)
class Table:
    title: str
    columns: tuple[Column, ...]
    rows: list[Row]
    notes: list[Note]  # all that its reader must be told, even of agents that have no row
    caption: str = ""

    def for_reader(self) -> list[list[Cell]]:
        """The header and the rows, without the columns that have no title or say nothing."""
        columns = [[column.title, *(row.cells[n] for row in self.rows)] for n, column in enumerate(self.columns)]
        kept = [each for each in columns if each[0] and (not self.rows or any(cell is not None for cell in each[1:]))]
        return [list(row) for row in zip(*kept, strict=True)]


def shown(cell: Cell) -> str:
    """A cell as plain text. An estimate has its interval in brackets."""
    match cell:
        case None:
            return ""
        case Name(text, is_marked):
            return f"{text} *" if is_marked else text
        case Steps(low, high, is_rounded):
            return f"{low:,}" if low == high and not is_rounded else steps_named([low, high])
        case Estimate(value, None, digits):
            return f"{value:z.{digits}f}"
        case Estimate(value, (low, high), digits):
            return f"{value:z.{digits}f} [{low:z.{digits}f}, {high:z.{digits}f}]"
        case float():
            return f"{cell:,.0f}"
    return str(cell)
