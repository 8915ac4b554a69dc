"""A rule that Numba cannot compile, reported as the author's line and the cause in place of pages of types."""

import contextlib
import re
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from types import CodeType
from typing import Any

from numba.core import event

from raingym.engine.jit.errors import RuleError, RuleMistakeError, at_line, is_engines

_LIBRARY = Path(event.__file__).parents[1]
_REWORDINGS = {
    r"\x1b\[\d+m|Failed in nopython mode pipeline \(step: [^)]*\)": "",
    r"(There (is|are) \d+ candidate|During: |Known signatures|File \"|: %\").*": "",
    r"Function\(<(?:built-in )?function (?:\w+\.)?(\S+?)(?: at \w+)?>\)": r"\1",
    r"\w*Record\(.*;(True|False)\)": "game",
    r"Literal\[(\w+)\]\(.*?\)": r"\1",
    r"- Resolution failure for literal arguments: ": "",
    r"No implementation of function .+? found for signature: >>> (.*)": r"These arguments do not fit: \1",
    r"Untyped global name '(\w+)'.*": r"A rule cannot use \1. Mark a helper with @rule, and keep constants in numbers, "
    "tuples or NumPy arrays",
    r"^'NoneType' object has no attribute 'args'": "This array's type cannot hold the result. Whole numbers hold no "
    "fraction",
    r".*Only accept returning of array.*": "A rule cannot allocate an array, or return part of one. Pass it in",
}
_SIGNS_OF_ALLOCATING = re.compile("NRT required|_ol_array_allocate")
_ALLOCATES = (
    "A rule cannot allocate, and this line allocates a new array, list or text. Keep arrays in the game's record, "
    "and copy or change their items in a loop"
)


class _Failures(event.Listener):
    """Each function that failed to compile, in order, so that a helper comes before those that call it."""

    def __init__(self) -> None:
        self.found: dict[CodeType, BaseException] = {}
        self.allocating: set[CodeType] = set()  # those that failed since they, or a function of Numba's, would allocate
        self._under_way: list[CodeType] = []
        self._earlier = sys.exception()

    def on_start(self, happening: Any) -> None:
        self._under_way.append(happening.data["dispatcher"].py_func.__code__)

    def on_end(self, happening: Any) -> None:
        code, problem = self._under_way.pop(), sys.exception()
        if problem is None or problem is self._earlier:
            self.found.pop(code, None)  # Numba may try a function with several types
            return
        is_library = _LIBRARY in Path(code.co_filename).parents
        if _SIGNS_OF_ALLOCATING.search(str(problem)) or (is_library and "returning of array" in str(problem)):
            self.allocating.update([code, *self._under_way])
        if not is_library and not is_engines(code):
            self.found.setdefault(code, problem)


@contextlib.contextmanager
def explained() -> Iterator[None]:
    """Turn a failure to compile a game's own code into a RuleError."""
    failures = _Failures()
    try:
        with event.install_listener("numba:compile", failures):
            yield
    except RuleMistakeError:
        raise
    except Exception:
        for code, problem in failures.found.items():
            cause = _ALLOCATES if code in failures.allocating else _cause(problem)
            raise RuleError(at_line(code.co_filename, _line_of(problem, code), cause)) from None
        raise


def _line_of(problem: BaseException, code: CodeType) -> int:
    """The line that the error names, or else that of the statement which Numba had in hand."""
    frames = [frame.f_locals for frame, _ in traceback.walk_tb(problem.__traceback__)]
    in_hand = [names.get(name) for names in reversed(frames) for name in ("inst", "constraint")]
    places: Iterator[Any] = (getattr(each, "loc", None) for each in (problem, *in_hand))
    lines = (place.line for place in places if getattr(place, "filename", None) == code.co_filename)
    return next(lines, code.co_firstlineno)


def _cause(problem: BaseException) -> str:
    if isinstance(problem, KeyError):
        return f"The record has no field {problem}"
    cause = " ".join(str(problem).split())
    for pattern, replacement in _REWORDINGS.items():
        cause = re.sub(pattern, replacement, cause).strip()
    return cause[:300]
