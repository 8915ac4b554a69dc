"""What each slot's next episode will be like: its settings, those that it draws, and its range of seeds."""

import collections
import functools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from raingym.checks import brief, counted, is_sequence, tensor_as_list, unknown
from raingym.engine import draws, settings
from raingym.engine.batch import Batch
from raingym.engine.records import as_bytes, take
from raingym.engine.seeds import TRAINING_SEEDS
from raingym.engine.settings import Range
from raingym.envs import seed_arguments
from raingym.envs.draw_table import DrawTable

SPLITS = ("train", "held_out")
KEYWORDS = ("seed_range", "randomize", "split")  # that `configure` takes, besides the game's settings

Draw = tuple[str, float, float]  # a setting's name, and the ends of its range
Plan = tuple[frozenset[Draw] | None, str | None]  # `randomize` and `split`


class Configuration:
    """Keeps a batch's slots as callers have asked. A change that is refused changes nothing."""

    def __init__(self, batch: Batch, values: Mapping[str, Any], fixed: tuple[str, ...]) -> None:
        """`fixed` are the env's other keywords, which no episode can change."""
        self._batch, self._fixed = batch, fixed
        self._randomize, self._split = np.full((2, batch.size), None, object)
        self._table = DrawTable()
        self._table.add((None, None), batch.size, self._table.rows)
        batch.slots["settings"] = settings.record_of(batch.spec.settings, batch.slots.dtype["settings"])
        self.checked_change(batch.everyone, {"seed_range": None, **values}, each_slot=False)()

    def checked_change(self, indices: np.ndarray, values: Mapping[str, Any], each_slot: bool) -> Callable[[], None]:
        """The function that makes this change. With `each_slot`, a value may be a list with one for each slot."""
        batch, offered = self._batch, self._batch.spec.settings
        slots, randomize, split = take(batch.slots, indices), self._randomize[indices], self._split[indices]

        def parsed(name: str, parse: Callable[[Any], Any]) -> list[Any]:
            return _parse_each(name, values[name], parse, len(indices)) if each_slot else [parse(values[name])]

        for name in values:
            if name == "seed_range":
                slots["seed_start"], slots["seed_stop"] = np.reshape(parsed(name, seed_arguments.seed_range), (-1, 2)).T
            elif name == "randomize":
                randomize[:] = parsed(name, self._parse_randomize)
            elif name == "split":
                split[:] = parsed(name, self._parse_split)
            else:
                slots["settings"][name] = parsed(name, functools.partial(offered[name].encode, name))
        has_draws = len(self._table.rows) > 0
        replans = any(values.get(name) is not None or has_draws for name in ("randomize", "split") if name in values)
        plans = _group(randomize, split) if replans or has_draws else {(None, None): slice(None)}
        for plan, members in plans.items():
            self._check(plan, slots["settings"][members], values)

        def change() -> None:
            as_bytes(batch.slots)[indices] = as_bytes(slots)
            if replans:
                self._replan(indices, randomize, split)

        return change

    def of(self, slot: int) -> dict[str, Any]:
        """What a change would have to be given for this slot's next episode to be as it will be."""
        record, randomize, split = self._batch.slots[slot], self._randomize[slot], self._split[slot]
        values = settings.read(self._batch.spec.settings, record["settings"])
        for name, _, _ in self._draws((randomize, split))[0]:
            del values[name]
        bounds = (int(record["seed_start"]), int(record["seed_stop"]))
        values["seed_range"] = None if bounds == TRAINING_SEEDS else bounds
        if randomize:
            values["randomize"] = {name: (low, high) for name, low, high in sorted(randomize)}
        return values | ({"split": split} if split else {})

    def _parse_randomize(self, given: Any) -> frozenset[Draw] | None:
        if given is not None and not isinstance(given, Mapping):
            raise ValueError(f"randomize must be a dict of ranges, such as {{'name': (low, high)}}, not {brief(given)}")
        return frozenset(self._parse_range(name, ends) for name, ends in (given or {}).items()) or None

    def _parse_range(self, name: str, ends: Any) -> Draw:
        offered = self._batch.spec.settings
        numbers = [each for each, setting in offered.items() if setting.dtype.kind != "b"]
        if name not in numbers:
            if name in (*offered, *KEYWORDS, *self._fixed):
                raise ValueError(f"randomize cannot vary {name}. It can vary: {', '.join(numbers)}")
            raise ValueError(unknown(f"{self._batch.spec.id} setting in randomize", name, numbers))
        is_pair = is_sequence(ends) and not isinstance(ends, range) and len(ends) == 2
        if not is_pair or any(end is None for end in ends):
            raise ValueError(f"In randomize, {name} must be two numbers, (low, high), not {brief(ends)}")
        low, high = (offered[name].plain(f"Each end of the range of {name}", end) for end in ends)
        if low > high:
            raise ValueError(f"In randomize, the range of {name} is reversed: {low:g} is above {high:g}")
        return name, low, high

    def _parse_split(self, given: Any) -> str | None:
        if given is None:
            return None
        if not isinstance(given, str) or given not in SPLITS:
            raise ValueError(unknown("split", given, SPLITS))
        if not self._batch.spec.splits:
            raise ValueError(f"{self._batch.spec.id} has no split. To vary its settings, use randomize")
        return str(given)

    def _draws(self, plan: Plan) -> tuple[list[Draw], list[Draw]]:
        """Those that every episode makes, and those of which it then makes one."""
        randomize, split = plan
        varied = self._batch.spec.splits if split else {}
        always = [*(self._parse_range(name, each.train) for name, each in varied.items()), *sorted(randomize or ())]
        outside = [(name, ends) for name, each in varied.items() for ends in (each.below, each.above) if ends]
        return always, [self._parse_range(name, ends) for name, ends in outside if split == "held_out"]

    def _check(self, plan: Plan, records: np.ndarray, given: Mapping[str, Any]) -> None:
        (always, choices), offered = self._draws(plan), self._batch.spec.settings
        ranges: dict[str, Range] = {}
        for name, low, high in always:
            if name in ranges or name in given:
                drawer = f"split={plan[1]!r}" if plan[1] and name in self._batch.spec.splits else "randomize"
                raise ValueError(f"{name} is drawn by {drawer}, so it cannot also be given a value or a range")
            ranges[name] = (low, high)
        for moved in [{}, *({name: (low, high)} for name, low, high in choices)]:
            settings.check_order(offered, records, ranges | moved)

    def _replan(self, indices: np.ndarray, randomize: np.ndarray, split: np.ndarray) -> None:
        """Give these slots their new plans, and point them at those plans' rows in the table of draws."""
        slots, changed = self._batch.slots, np.unique(indices)  # a caller may name a slot twice
        for plan, members in _group(self._randomize[changed], self._split[changed]).items():
            self._table.remove(plan, len(members))
        self._randomize[indices], self._split[indices] = randomize, split
        for plan, members in _group(self._randomize[changed], self._split[changed]).items():
            always, choices = self._draws(plan)
            run = self._table.add(plan, len(members), draws.table(slots.dtype["settings"], always + choices))
            marks = {"first_draw": run.start, "first_choice": run.start + len(always), "stop_draw": run.stop}
            for name, mark in marks.items():
                slots[name][changed[members]] = mark
        self._batch.use_draws(self._table.rows)


def _parse_each(name: str, given: Any, parse: Callable[[Any], Any], count: int) -> list[Any]:
    listed = for_each_slot(name, given, count)
    return [parse(given)] if listed is None else [parse(each) for each in listed]


def for_each_slot(name: str, given: Any, count: int) -> Any:
    """What was given for a setting, if it is one value for each slot. None if it is one for all."""
    given = tensor_as_list(given)
    is_one = not is_sequence(given)
    if name == "seed_range" and not is_one:  # itself a pair
        is_one = isinstance(given, range) or not any(each is None or is_sequence(each) for each in given)
    if is_one:
        return None
    if len(given) != count:
        raise ValueError(f"{name} must be one value, or one for each of {counted(count, 'slot')}, not {len(given):,}")
    return given


def _group(randomize: np.ndarray, split: np.ndarray) -> dict[Plan, Any]:
    """The places at which each plan stands."""
    places = collections.defaultdict(list)
    for place, plan in enumerate(zip(randomize, split, strict=True)):
        places[plan].append(place)
    return places
