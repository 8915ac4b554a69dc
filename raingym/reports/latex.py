"""A table as LaTeX that needs no package, and compiles under pdfLaTeX whatever its names are."""

import re
import unicodedata
from collections.abc import Sequence

from raingym.reports.cells import MARKED, Cell, Estimate, Name, Steps, shown
from raingym.reports.notes import Note, sentences

_STRUT = r"\rule{0pt}{2.5ex}"  # room above a row. It also keeps a name's leading [ or * apart from the \\
_MATH_NAMES = (
    "alpha beta gamma delta varepsilon epsilon zeta eta theta vartheta iota kappa lambda mu mu nu xi pi varpi rho "
    "varrho sigma varsigma tau upsilon varphi phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi "
    "Omega times pm leq geq neq approx infty rightarrow nabla partial ell cdot"
)
_MATH = dict(zip("αβγδεϵζηθϑικλμµνξπϖρϱσςτυφϕχψωΓΔΘΛΞΠΣΥΦΨΩ×±≤≥≠≈∞→∇∂ℓ·", _MATH_NAMES.split(), strict=True))  # noqa: RUF001
_LETTERS = dict(zip("ßæÆøØœŒłŁı", "ss ae AE o O oe OE l L i".split(), strict=True))  # noqa: SIM905
_COMBINING = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327"
_ACCENTS = dict(zip(_COMBINING, "`'^~=u.\"rHvdc", strict=True))
_IN_T1 = "ąęįųĄĘĮŲðÐþÞđĐŋŊ«»„"  # they print if the paper has chosen that font encoding, which is the one that has \k
_SPELLINGS = {
    **{symbol: symbol for symbol in "°§©®™€£¥…½¼¾†‡•"},
    **{character: f"\\{character}" for character in "#$%&_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "`": r"\textasciigrave{}", '"': r"\texttt{\char34}"},
    **{"\xa0": "~", "\u2013": r"\textendash{}", "\u2014": r"\textemdash{}", "\u2212": "$-$", "\u2019": "'"},
    **{"\u2018": "{`}", "\u201c": "{``}", "\u201d": r"\textquotedblright{}"},
    **{"²": r"\textsuperscript{2}", "³": r"\textsuperscript{3}"},
    **dict(zip("οΑΒΕΖΗΙΚΜΝΟΡΤΧ", "oABEZHIKMNOPTX", strict=True)),  # noqa: RUF001 - as mathematics sets them
    **{letter: rf"{{\{name}}}" for letter, name in _LETTERS.items()},
    **{symbol: rf"\ensuremath{{\{name}}}" for symbol, name in _MATH.items()},
}


def escaped(text: str) -> str:
    spelled = "".join(map(_spelled, text))
    return re.sub(r"([-',])(?=\1)", r"\1{}", spelled)  # a pair of these would print as a dash or a quotation mark


def _spelled(character: str) -> str:
    """What pdfLaTeX has no glyph for, it prints as a code point. XeLaTeX and LuaLaTeX get the character itself."""
    if character in _SPELLINGS or character.isascii():
        return _SPELLINGS.get(character, character)
    letter, *accents = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and letter.isalpha() and len(accents) == 1 and accents[0] in _ACCENTS:
        return rf"\{_ACCENTS[accents[0]]}{{{letter}}}"
    can_print = r"\ifcsname\encodingdefault\string\k\endcsname" if character in _IN_T1 else r"\ifdefined\Umathchar"
    return rf"{{{can_print} {character}\else[U+{ord(character):04X}]\fi}}"


def table(blocks: Sequence[Sequence[Sequence[Cell]]], notes: Sequence[Note], comment: str) -> bytes:
    """One tabular, with the notes in print below the rows. Each block is a header and its rows."""
    width, first_row = max(len(block[0]) for block in blocks), blocks[0][-1]
    sides = "".join("l" if isinstance(cell, str | Name) else "c" for cell in first_row)
    lines = [f"% {comment}", r"\begin{tabular}{@{}c@{}}", r"\footnotesize\setlength{\tabcolsep}{2.5pt}%"]
    lines += [rf"\begin{{tabular}}{{{sides}}}", r"\hline"]
    for block in blocks:
        header, *rows = (" & ".join([*map(_cell, row), *[""] * (width - len(row))]) + r" \\" for row in block)
        lines += [_STRUT + header, r"\hline", *(_STRUT + row for row in rows), r"\hline"]
    lines.append(r"\end{tabular} \\")
    if said := ([f"* {MARKED}"] if any(note.marks for note in notes) else []) + sentences(notes):
        lines += [r"\parbox[t]{\linewidth}{\smallskip\scriptsize\raggedright", *map(escaped, said), r"\par}"]
    return "\n".join([*lines, r"\end{tabular}", ""]).encode()


def _cell(cell: Cell) -> str:
    """An interval stands under its estimate, and the most steps under the fewest, so that the summary fits a page."""
    if not isinstance(cell, Estimate | Steps):
        return escaped(shown(cell))
    above, _, below = shown(cell).replace("-", "$-$").partition(" ")
    if not below:
        return above
    size = r"\tiny " if isinstance(cell, Estimate) else ""
    return rf"\begin{{tabular}}[t]{{@{{}}c@{{}}}}{above}\\[-0.5ex]{{{size}{below}}}\end{{tabular}}"
