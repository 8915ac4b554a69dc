"""Reading stored JSON. A check takes a name and a value, and returns the value or raises a ValueError that names it."""

import contextlib
import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from raingym.checks import as_builtin, brief, real_number, unknown, whole_number
from raingym.file_format import FormatError

Check = Callable[[str, Any], Any]
_TYPES = {dict: "a JSON object", list: "a list", str: "text", int: "a whole number", bool: "true or false"}
NOT_IN_A_LINE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")  # control codes, breaks, non-characters


class NewerFileError(FormatError):
    """The file has a later format version than this release reads."""


def read(path: Path, max_bytes: int) -> Any:
    """The JSON value in a file, which is read no further than the limit."""
    with path.open("rb") as file:
        return parse(path, file.read(max_bytes + 1), max_bytes)


def parse(source: object, data: bytes, max_bytes: int) -> Any:
    """The JSON value in UTF-8, -16 or -32. `source` is what messages call the file."""
    if len(data) > max_bytes:
        raise FormatError(f"{source} is too large: the limit is {max_bytes // 2**20} MiB")
    try:
        if text := data.decode(json.detect_encoding(data)).strip():
            return json.loads(text, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as problem:
        cause = "it is nested too deeply" if isinstance(problem, RecursionError) else problem
        raise FormatError(f"{source} is damaged, or is not JSON: {cause}") from None
    raise FormatError(f"{source} is empty")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(unique := dict(pairs)) < len(pairs):
        raise ValueError(f"the key {brief(Counter(key for key, _ in pairs).most_common(1)[0][0])} is there twice")
    return unique


def pop_version(source: object, document: Any, newest: int) -> int:
    """Take the format version out of a document, and refuse one that is later than `newest`."""
    with checking(source):
        version = whole_number("version", of_type(dict)("it", document).pop("version", None), 1)
    if version > newest:
        told = f"it has format version {brief(version)}, and this release reads up to {newest}. Upgrade raingym"
        raise NewerFileError(f"{source} is from a newer raingym: {told}")
    return version


@contextlib.contextmanager
def checking(source: object) -> Iterator[None]:
    """Put the file's name to any fault that the block finds in its values."""
    try:
        yield
    except (ValueError, TypeError, AttributeError, LookupError) as problem:
        cause = f"it has no {problem}" if isinstance(problem, KeyError) else problem
        raise FormatError(f"{source} cannot be used: {cause}") from None


def whole(low: int, high: int | None = None) -> Check:
    return partial(whole_number, low=low, high=high)


def real(low: float, high: float) -> Check:
    return partial(real_number, low=low, high=high)


def such_that(wanted: str, holds: Callable[[Any], bool]) -> Check:
    def check(name: str, value: Any) -> Any:
        if not holds(value):
            raise ValueError(f"{name} must be {wanted}, not {brief(value)}")
        return value

    return check


def of_type(kind: type) -> Check:
    return such_that(_TYPES[kind], lambda value: type(value) is kind)


def line(name: str, value: Any) -> str:
    if not isinstance(value, str) or NOT_IN_A_LINE.search(value):
        raise ValueError(f"{name} must be a line of text, not {brief(value)}")
    return value


def as_line(text: str) -> str:
    """The text, with an escape in place of each character that `line` refuses."""
    return NOT_IN_A_LINE.sub(lambda character: ascii(character[0])[1:-1], text)


def any_json(name: str, value: Any) -> Any:
    """A copy as JSON would give it back, so arrays and tuples become lists."""

    def plain(part: Any) -> Any:
        if (converted := as_builtin(part)) is part:
            raise ValueError(f"it holds {brief(part)}")
        return converted

    try:
        return json.loads(json.dumps(value, allow_nan=False, default=plain))
    except (TypeError, ValueError, RecursionError) as problem:
        cause = "it holds NaN or an infinity" if "Out of range" in str(problem) else problem
        raise ValueError(f"{name} must hold only numbers, text, lists and dicts, as JSON does: {cause}") from None


def json_object(name: str, value: Any) -> dict[str, Any]:
    return of_type(dict)(name, any_json(name, value))


def or_none(check: Check) -> Check:
    return lambda name, value: None if value is None else check(name, value)


def list_of(check: Check, lengths: range | None = None, wanted: str = "a list") -> Check:
    outer = such_that(wanted, lambda value: isinstance(value, list | tuple) and (not lengths or len(value) in lengths))
    return lambda name, value: [check(f"Each of {name}", each) for each in outer(name, value)]


def mapping_of(check: Check) -> Check:
    """A JSON object with any keys."""
    return lambda name, value: {key: check(brief(key), each) for key, each in of_type(dict)(name, value).items()}


def table(
    required: Mapping[str, Check], optional: Mapping[str, Check] = {}, *, unknown_key: str | None = "key"
) -> Check:
    """A JSON object with these keys. Any other is refused as an `unknown_key`, or is kept if that is None."""
    checks = {**required, **optional}

    def check(name: str, value: Any) -> dict[str, Any]:
        if (strange := [key for key in of_type(dict)(name, value) if key not in checks]) and unknown_key:
            raise ValueError(unknown(unknown_key, strange[0], checks))
        if missing := [key for key in required if key not in value]:
            raise ValueError(f"{name} has no {missing[0]!r}")
        return {key: checks[key](key, each) if key in checks else each for key, each in value.items()}

    return check
