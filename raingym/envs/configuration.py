"""What each slot's next episode will be like: its settings, those that it draws, and its range of seeds."""

import collections
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from raingym.checks import brief, counted, is_sequence, one_of, require_known, tensor_as_list, unknown
from raingym.engine import draws, settings
from raingym.engine.batch import Batch
from raingym.engine.records import as_bytes, take
from raingym.engine.seeds import TRAINING_SEEDS
from raingym.engine.settings import Range
from raingym.envs import seed_arguments
from raingym.envs.keywords import FIXED_KEYWORDS
from raingym.envs.pickling import Picklable

SPLITS = ("train", "held_out")
KEYWORDS = ("seed_range", "randomize", "split")  # that `configure` takes, besides the game's settings

Draw = tuple[str, float, float]  # a setting's name, and the ends of its range
Plan = tuple[frozenset[Draw] | None, str | None]  # `randomize` and `split`
Among = tuple[np.ndarray, int]  # the places of some slots among all that a caller chose, and how many those are


class Configuration(Picklable):
    """Keeps a batch's slots as callers have asked. A change that is refused changes nothing."""

    def __init__(self, batch: Batch, values: Mapping[str, Any]) -> None:
        self._batch, self._names = batch, (*batch.spec.settings, *KEYWORDS)
        for name in batch.spec.settings.keys() & {*FIXED_KEYWORDS, *KEYWORDS, "game"}:
            raise ValueError(f"The setting {name} of {batch.spec.id} has the name of a keyword that every env takes")
        for name in values.keys() & FIXED_KEYWORDS:  # the env class would have taken it, if it had a use for it
            raise TypeError(f"This kind of env does not take {name}. It is a keyword of gym.make_vec")
        require_known(f"{batch.spec.id} keyword", values, (*self._names, *FIXED_KEYWORDS), TypeError)
        self._randomize, self._split = np.full((2, batch.size), None, object)
        self._table, self._rows_used = np.zeros(0, draws.DRAW), 0  # slots with the same plan share its rows
        self._marks: dict[Plan, tuple[int, int, int]] = {}  # where each plan's rows and its choices start, and its end
        batch.slots["settings"] = settings.record_of(batch.spec.settings, batch.slots.dtype["settings"])
        self.checked_change(batch.everyone, {"seed_range": None, **values})()

    def checked_change(
        self, indices: np.ndarray, values: Mapping[str, Any], among: Among | None = None
    ) -> Callable[[], None]:
        """The function that makes this change. With `among`, a value may be a list with one for each chosen slot."""
        batch = self._batch
        for name in values.keys() & FIXED_KEYWORDS:
            raise ValueError(f"{name} is fixed when an env is made, so configure() cannot change it")
        require_known(f"{batch.spec.id} keyword", values, self._names, TypeError)
        if batch.guard:
            batch.guard.check(None, None, values)
        slots, randomize, split = take(batch.slots, indices), self._randomize[indices], self._split[indices]
        for name, value in values.items():
            given = _values_for(name, value, *among) if among else [value]
            if name == "seed_range":
                bounds = [seed_arguments.seed_range(each) for each in given]
                slots["seed_start"], slots["seed_stop"] = np.reshape(bounds, (-1, 2)).T
            elif name == "randomize":
                randomize[:] = [self._parse_randomize(each) for each in given]
            elif name == "split":
                split[:] = [self._parse_split(each) for each in given]
            else:
                slots["settings"][name] = [batch.spec.settings[name].encode(name, each) for each in given]
        has_draws = self._rows_used > 0
        replans = any(values[name] is not None or has_draws for name in ("randomize", "split") if name in values)
        plans = _group(randomize, split) if replans or has_draws else {(None, None): slice(None)}
        for plan, members in plans.items():
            self._check(plan, slots["settings"][members], values)

        def change() -> None:
            as_bytes(batch.slots)[indices] = as_bytes(slots)
            if replans:
                self._randomize[indices], self._split[indices] = randomize, split
                self._point_at_plans(indices)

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
            if name in (*self._names, *FIXED_KEYWORDS):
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
        split = one_of("split", given, SPLITS)
        if not self._batch.spec.splits:
            raise ValueError(f"{self._batch.spec.id} has no split. To vary its settings, use randomize")
        return split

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

    def _point_at_plans(self, indices: np.ndarray) -> None:
        """Point these slots at their plans' rows in the table of draws. That costs the same in a batch of any size."""
        slots = self._batch.slots
        for plan, members in _group(self._randomize[indices], self._split[indices]).items():
            marks = self._marks.get(plan) or self._add_rows(plan)
            for name, mark in zip(("first_draw", "first_choice", "stop_draw"), marks, strict=True):
                slots[name][indices[members]] = mark
        self._batch.use_draws(self._table[: self._rows_used])
        if len(self._marks) > 1.5 * len(slots):  # many are no longer in use, so the table starts again
            self._marks, self._rows_used = {}, 0
            self._point_at_plans(self._batch.everyone)

    def _add_rows(self, plan: Plan) -> tuple[int, int, int]:
        (always, choices), start = self._draws(plan), self._rows_used
        self._rows_used = stop = start + len(always) + len(choices)
        if stop > len(self._table):
            self._table = np.resize(self._table, 2 * stop)
        self._table[start:stop] = draws.table(self._batch.slots.dtype["settings"], always + choices)
        self._marks[plan] = start, start + len(always), stop
        return self._marks[plan]


def _values_for(name: str, given: Any, places: np.ndarray, count: int) -> list[Any]:
    """The values at these places, if one was given for each of `count` slots. Otherwise, the one for all."""
    listed = tensor_as_list(given)
    is_one = not is_sequence(listed)
    if name == "seed_range" and not is_one:  # itself a pair
        is_one = isinstance(listed, range) or not any(each is None or is_sequence(each) for each in listed)
    if is_one:
        return [given]
    if len(listed) != count:
        raise ValueError(f"{name} must be one value, or one for each of {counted(count, 'slot')}, not {len(listed):,}")
    return [listed[place] for place in places.tolist()]


def _group(randomize: np.ndarray, split: np.ndarray) -> dict[Plan, Any]:
    """The places at which each plan stands."""
    places = collections.defaultdict(list)
    for place, plan in enumerate(zip(randomize, split, strict=True)):
        places[plan].append(place)
    return places
