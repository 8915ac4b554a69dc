"""A table as Markdown, CSV or LaTeX, in which a user's text stays text."""

import csv
import html
import io
import re
from collections.abc import Iterable, Sequence
from typing import Any

from raingym.reports.comparison import Estimate

_STRUT = r"\rule{0pt}{2.5ex}"  # room above a row. It also keeps a name's leading [ or * apart from the \\
_GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau phi chi psi omega "
    "Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
)
_GREEK = dict(zip("αβγδεζηθικλμνξπρστφχψωΓΔΘΛΞΠΣΦΨΩ", _GREEK_NAMES.split(), strict=True))
_LATEX = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "`": r"\textasciigrave{}", '"': r"\texttt{\char34}"},
    # pdfLaTeX reads accented Latin letters, but not the Greek ones that algorithms' names often have.
    **{letter: rf"\ensuremath{{\{name}}}" for letter, name in _GREEK.items()},
}


def shown(cell: Any) -> str:
    """A cell as plain text. An estimate has its interval in brackets."""
    if not isinstance(cell, Estimate):
        return "" if cell is None else str(cell)
    value, *ends = (f"{number:z.{cell.digits}f}" for number in (cell.value, *(cell.interval or ())))
    return value + f" [{', '.join(ends)}]" * bool(ends)


def markdown_text(text: str) -> str:
    """Markdown that shows just these characters. An underscore inside a word needs no escape."""
    special = r"[\\`*~|$]|](?=[(\[:])|(?<![^\W_])_|_(?![^\W_])|^[#+-]"
    escaped = re.sub(special, r"\\\g<0>", html.escape(text, quote=False))
    return re.sub(r"^(\d+)([.)] )", r"\1\\\2", escaped)  # which would begin a numbered list


def markdown(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """The cells are Markdown already."""
    cells = [[shown(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "".join(f"| {' | '.join(map(str.ljust, row, widths))} |\n" for row in cells)


def csv_text(rows: Iterable[Sequence[Any]]) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""

    def safe(cell: Any) -> Any:
        return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell

    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(safe, row) for row in rows)
    return text.getvalue()


def latex_text(text: str) -> str:
    escaped = "".join(_LATEX.get(character, character) for character in text)
    return re.sub(r"([-',])(?=\1)", r"\1{}", escaped)  # a pair of these would print as a dash or a quotation mark


def latex(blocks: Sequence[Sequence[Sequence[Any]]], labels: int, footnote: str, comments: Iterable[str]) -> str:
    """A tabular that needs no package. Each block is a header and its rows, and the first `labels` columns are text."""
    width = max(len(block[0]) for block in blocks)
    lines = [f"% {latex_text(comment)}" for comment in comments]
    lines += [rf"\begin{{tabular}}{{{'l' * labels}{'c' * (width - labels)}}}", r"\hline"]
    for block in blocks:
        header, *rows = (" & ".join([*map(_latex_cell, row), *[""] * (width - len(row))]) + r" \\" for row in block)
        lines += [_STRUT + header, r"\hline", *(_STRUT + row for row in rows), r"\hline"]
    if footnote:
        lines.append(rf"\multicolumn{{{width}}}{{l}}{{\footnotesize {latex_text(footnote)}}} \\")
    return "\n".join([*lines, r"\end{tabular}", ""])


def _latex_cell(cell: Any) -> str:
    """An interval stands under its estimate, so that four columns fit a page."""
    if not isinstance(cell, Estimate):
        return latex_text(shown(cell))
    value, _, interval = shown(cell).replace("-", "$-$").partition(" ")
    if not interval:
        return value
    return rf"\begin{{tabular}}[t]{{@{{}}c@{{}}}}{value}\\[-0.7ex]{{\scriptsize {interval}}}\end{{tabular}}"
