"""Settings: fields of the state that callers choose, each with a default and a range."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from raingym.checks import real_number, require_known, true_or_false, whole_number
from raingym.engine.records import Field, fields_of, flag, real, whole, within

Range = tuple[float, float]  # both ends are included


@dataclass(frozen=True)
class Setting(Field):
    """A field that callers set by keyword."""

    default: Any
    doc: str
    none_means: str | None = None  # what `None` asks for, where it is allowed; it is stored as 0
    at_most: str | None = None  # another setting, which this one may not exceed

    @property
    def allowed(self) -> str:
        """The range, in words."""
        if self.dtype.kind == "b":
            return "True or False"
        return f"{self.low:g} to {self.high:g}" + (f", or None for {self.none_means}" if self.none_means else "")

    @property
    def value_when_absent(self) -> Any:
        return self.default if self.absent is None else self.absent

    @property
    def when_absent(self) -> float:
        return self.encode("absent", self.value_when_absent)

    def encode(self, name: str, value: object) -> float:
        """Check a caller's value, and return what the record stores."""
        if value is None and self.none_means:
            return 0
        if self.dtype.kind == "b":
            return true_or_false(name, value)
        if self.dtype.kind == "f":
            return real_number(name, value, self.low, self.high)
        return whole_number(name, value, int(self.low), int(self.high))

    def decode(self, stored: np.generic) -> Any:
        """The plain value that `encode` turns into `stored`."""
        if self.none_means and stored == 0:
            return None
        return float(str(stored)) if self.dtype.kind == "f" else stored.item()

    def plain(self, name: str, value: object) -> Any:
        """A caller's value, checked, as a game will report it."""
        return self.decode(self.dtype.type(self.encode(name, value)))


def setting(default: Any, low: float, high: float, doc: str, **more: Any) -> Any:
    """A numeric setting: an integer if its limits are ints, otherwise a float32.

    `at_most` names another setting that it may not exceed. `none_means` says what `None` asks for, which rules read as
    0. `absent` is its value in snapshots and replays from before it was added, if that is not the default.
    """
    field = whole(low, high) if isinstance(low, int) and isinstance(high, int) else real(low, high)
    return Setting(field.dtype, low, high, default, doc, **more)


def switch(default: bool, doc: str, *, absent: bool | None = None) -> Any:
    """A true-or-false setting."""
    return Setting(flag().dtype, 0, 1, default, doc, absent=absent)


class Varied(NamedTuple):
    """A setting's range under `split="train"`, and those `below` and `above` it that `"held_out"` moves it to."""

    train: Range
    below: Range | None = None
    above: Range | None = None


class EngineSettings:
    """The settings that every game has. A game declares its own in a subclass, with `setting` and `switch`."""

    frameskip: int = setting(4, 1, 120, "Frames in one step.")
    repeat_action_probability: float = setting(
        0.0, 0.0, 1.0, "Sticky actions: the chance, each frame, that the previous action stays in force."
    )


def offer(declared: type, without: tuple[str, ...] = (), **changes: dict[str, Any]) -> dict[str, Setting]:
    """The settings of one id, from their class. Those that it goes `without` stay 0, which rules read as switched off.

    `changes` amend single settings, as in `lives={"default": 10}`.
    """
    every = {name: field for name, field in fields_of(declared).items() if isinstance(field, Setting)}
    require_known("setting", [*changes, *([without] if isinstance(without, str) else without)], every)
    return {name: replace(field, **changes.get(name, {})) for name, field in every.items() if name not in without}


def record_of(offered: Mapping[str, Setting], dtype: np.dtype, **values: Any) -> np.ndarray:
    """One settings record, with these values and otherwise the defaults."""
    record = np.zeros(1, dtype)
    for name, each in offered.items():
        record[name] = each.encode(name, values.get(name, each.default))
    check_order(offered, record, {})
    return record


def read(offered: Mapping[str, Setting], record: np.void) -> dict[str, Any]:
    """One settings record, as the keywords that would make it."""
    return {name: each.decode(record[name]) for name, each in offered.items()}


def check_stored(offered: Mapping[str, Setting], records: np.ndarray) -> None:
    """Raise ValueError unless a caller could have asked for these settings records."""
    for name in records.dtype.names or ():
        each, values = offered.get(name), records[name]
        allowed = values == 0 if each is None else within(values, each) | ((values == 0) & bool(each.none_means))
        if not allowed.all():
            raise ValueError(f"the setting {name} is out of range")
    check_order(offered, records, {})


def check_order(offered: Mapping[str, Setting], records: np.ndarray, drawn: Mapping[str, Range]) -> None:
    """No setting may exceed the one that it is `at_most`, whatever is drawn from these ranges."""

    def ends(name: str, end: int) -> np.ndarray:
        return np.full(len(records), drawn[name][end], records.dtype[name]) if name in drawn else records[name]

    for name, each in offered.items():
        if each.at_most and (over := (highest := ends(name, 1)) > (limit := ends(each.at_most, 0))).any():
            high = f"{'drawn up to ' * (name in drawn)}{highest[over.argmax()]:g}"
            low = f"{'drawn down to ' * (each.at_most in drawn)}{limit[over.argmax()]:g}"
            raise ValueError(f"{name} ({high}) must not exceed {each.at_most} ({low})")
