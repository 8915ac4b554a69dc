"""A table as Markdown or as CSV, in which a user's text stays text."""

import csv
import html
import io
import re
from collections.abc import Iterable, Sequence

from raingym.reports.cells import Cell, Column, Estimate, Name, Steps, Table, shown
from raingym.reports.notes import sentences

_ENDS = {Estimate: ("", "_low", "_high"), Steps: ("_min", "_max")}  # of the CSV columns that one cell fills
# What a spreadsheet would run as a formula, or turn into a number, a date or a truth value.
_NOT_READ_AS_TEXT = re.compile(r"\s*([=+@-].*|[\d.][\d.,:/%\s-]*(e[+-]?\d+)?|true|false)\s*", re.IGNORECASE | re.DOTALL)


def markdown_text(text: str) -> str:
    """Markdown that shows just these characters. An underscore inside a word needs no escape."""
    special = r"[\\`*~|$]|](?=[(\[:])|(?<![^\W_])_|_(?![^\W_])|^[#+-]"
    escaped = re.sub(special, r"\\\g<0>", html.escape(text, quote=False))
    return re.sub(r"^(\d+)([.)] )", r"\1\\\2", escaped)  # which would begin a numbered list


def markdown(header: Sequence[Cell], rows: Iterable[Sequence[Cell]]) -> str:
    """The cells are Markdown already."""
    cells = [[shown(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "".join(f"| {' | '.join(map(str.ljust, row, widths))} |\n" for row in cells)


def markdown_section(table: Table) -> str:
    header, *rows = (
        [markdown_text(shown(cell)) if isinstance(cell, str | Name) else cell for cell in row]
        for row in table.for_reader()
    )
    caption = f"{markdown_text(table.caption)}\n\n" if table.caption else ""
    return f"## {markdown_text(table.title)}\n\n{caption}{markdown(header, rows)}"


def csv_file(table: Table) -> bytes:
    """Numbers in full, and each row's notes. Excel takes a file for UTF-8 only if a byte order mark says so."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*(column.key + end for column in table.columns for end in _ENDS.get(column.kind, [""])), "notes"])
    for row in table.rows:
        values = [value for pair in zip(table.columns, row.cells, strict=True) for value in _csv_values(*pair)]
        writer.writerow([*values, _csv_text(" ".join(sentences(row.notes)))])
    return text.getvalue().encode("ascii" if text.getvalue().isascii() else "utf-8-sig")


def _csv_values(column: Column, cell: Cell) -> Sequence[object]:
    match cell:
        case Estimate(value, interval):
            return value, *(interval or (None, None))
        case Steps(low, high):
            return low, high
        case Name(text) | str(text):
            return [_csv_text(text)]
        case None:
            return [None] * len(_ENDS.get(column.kind, [""]))
    return [cell]


def _csv_text(text: str) -> str:
    return f"'{text}" if _NOT_READ_AS_TEXT.fullmatch(text) else text
