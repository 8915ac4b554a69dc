"""Checks on values that come from callers. Each error names what was wrong."""

import difflib
import importlib.util
import numbers
import os
import re
import shlex
from collections import UserString
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np


class _Dotted(float):
    """A number that was typed as 500.000 is, which in much of the world is half a million."""


def typed_number(text: str) -> float:
    """A float from a person's text. `whole_number` refuses one whose dot may have been meant to mark thousands."""
    return (_Dotted if re.fullmatch(r"[+-]?[1-9]\d{0,2}\.000", text.strip()) else float)(text)


def whole_number(name: str, value: object, low: int, high: int | None = None) -> int:
    """Return `value` as an int from `low` to `high`. A whole float, such as 1e3, counts."""
    if isinstance(value, _Dotted):
        raise ValueError(f"{name} is {value:.3f}, which may mean {value:.0f} or {value:.0f}000. Write it with no dot")
    number = _plain(value)
    if isinstance(number, float) and number.is_integer():
        number = int(number)
    if not isinstance(number, int) or number < low or (high is not None and number > high):
        limits = f"of {low:,} or more" if high is None else f"from {low:,} to {high:,}"
        raise ValueError(f"{name} must be a whole number {limits}, not {brief(value)}")
    return number


def real_number(name: str, value: object, low: float, high: float) -> float:
    """Return `value` as a float from `low` to `high`. An end that has been rounded to float32 counts as that end."""
    number = _plain(value)
    if isinstance(number, float) and not low <= number <= high:
        narrow = np.float16 if getattr(value, "dtype", None) == np.dtype(np.float16) else np.float32
        with np.errstate(over="ignore"):
            number = next((end for end in (low, high) if narrow(end) == narrow(number) != np.inf), number)
    if number is None or not low <= number <= high:
        raise ValueError(f"{name} must be a number from {low:g} to {high:g}, not {brief(value)}")
    return float(number)


def is_sequence(value: object) -> bool:
    """Whether `value` can stand for a list, as an array, a range or a list from a config library can. Text cannot."""
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    return isinstance(value, Sequence) and not isinstance(value, str | bytes | bytearray | UserString)


def tensor_as_list(value: Any) -> Any:
    """A torch tensor or a JAX array as a list. Anything else, and one with no axes, stays as it is."""
    return value.tolist() if not isinstance(value, np.ndarray) and getattr(value, "ndim", 0) > 0 else value


def as_builtin(value: Any) -> Any:
    """A copy of `value` in which each mapping is a dict, and each array or sequence but a tuple or range is a list."""
    if isinstance(value, Mapping):
        return {key: as_builtin(each) for key, each in value.items()}
    if hasattr(value, "tolist"):
        return value.tolist()
    if is_sequence(value) and not isinstance(value, range):
        return (tuple if isinstance(value, tuple) else list)(map(as_builtin, value))
    return value


def anchor_pair(name: str, value: Any) -> tuple[float, float]:
    """Return `value` as the two ends of a normalised scale."""
    if not is_sequence(value) or len(value) != 2 or any(map(is_sequence, value)):
        raise ValueError(
            f"{name} must be two mean scores, (random, expert), as raingym_agents.measure_anchors returns them, "
            f"not {brief(value)}"
        )
    random, expert = (real_number(f"Each of {name}", end, -1e15, 1e15) for end in value)
    if expert <= random:
        raise ValueError(f"{name} must have the expert above random play, not {expert:g} against {random:g}")
    return random, expert


def true_or_false(name: str, value: object) -> bool:
    """Return `value` as a bool. Text is refused, since "false" would count as true."""
    if not isinstance(_unwrapped(value), bool):
        raise ValueError(f"{name} must be True or False, not {brief(value)}")
    return bool(value)


def one_of(what: str, name: object, known: Collection[str]) -> str:
    """Return `name`, if it is among the `known`."""
    if not isinstance(name, str) or name not in known:
        raise ValueError(unknown(what, name, known))
    return str(name)


def require_known(
    what: str, names: Iterable[object], known: Collection[str], error: type[Exception] = ValueError
) -> None:
    for name in names:
        if name not in known:
            raise error(unknown(what, name, known))


def require_extra(purpose: str, extra: str, *modules: str) -> None:
    """Say what to install, unless these modules are there. None of them is imported."""
    for module in modules:
        if importlib.util.find_spec(module) is None:
            advice = f'In the raingym folder, run: pip install ".[{extra}]"'
            raise ModuleNotFoundError(
                f"{purpose} needs the {extra} extra, and {module} is missing. {advice}", name=module
            )


def unknown(what: str, name: object, known: Iterable[str]) -> str:
    """The message for a name that is not among the `known`, with the nearest of them."""
    by_lower_case = {choice.lower(): choice for choice in known}
    nearest = difflib.get_close_matches(str(name).lower(), by_lower_case, n=1)
    hint = f" Did you mean {by_lower_case[nearest[0]]!r}?" if nearest else ""
    choices = f" Choose from: {', '.join(by_lower_case.values())}." if by_lower_case else ""
    return f"Unknown {what} {brief(name)}.{hint}{choices}"


def brief(value: object) -> str:
    """`value` as it should stand in a one-line message."""
    if isinstance(value, np.generic):
        value = value.item()
    text = " ".join(repr(value).split())
    return text if len(text) <= 60 else text[:57] + "..."


def quoted(word: object) -> str:
    """A path or another argument as it should stand in a command that we suggest, for this system's shell."""
    if os.name != "nt":
        return shlex.quote(str(word))
    return str(word) if re.fullmatch(r"[\w.:=/\\-]+", str(word)) else f'"{word}"'


def counted(count: float, noun: str, plural: str = "") -> str:
    """A count, rounded, as it should stand in a message: "1 step", or "1,200 steps"."""
    whole = round(count)
    return f"{whole:,} {noun if whole == 1 else plural or noun + 's'}"


def _unwrapped(value: Any) -> Any:
    """The Python value in a scalar of NumPy, torch or JAX."""
    return value.item() if getattr(value, "ndim", None) == 0 else value


def _plain(value: object) -> int | float | None:
    if type(value) is int or type(value) is float:  # as nearly all are. The abstract classes are slow to ask
        return value
    value = _unwrapped(value)
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        return None
    return int(value) if isinstance(value, numbers.Integral) else float(value)
