"""A Numba type for each game's record. It names the game's rules, so that a call of a hook can find them."""

from collections.abc import Callable, Mapping
from typing import Any

import numba
import numpy as np
from numba.core import types
from numba.core.datamodel.models import RecordModel
from numba.extending import overload, register_model

from raingym.engine.jit.build import RULE_OPTIONS
from raingym.engine.jit.fingerprint import fingerprint


class _GameRecord(types.Record):
    """A record type that names its rules, in the symbols of compiled code too."""

    def __init__(self, plain: Any, rules_name: str) -> None:
        self.rules_name = rules_name
        fields: Any = [(name, {"type": each.type, "offset": each.offset}) for name, each in plain.fields.items()]
        super().__init__(fields, plain.size, plain.aligned)
        self.name = f"{rules_name}{plain.name}"

    def __repr__(self) -> str:
        return self.name

    @property
    def key(self) -> str:
        return self.name

    @property
    def mangling_args(self) -> tuple[str, tuple[()]]:
        return self.rules_name, ()


register_model(_GameRecord)(RecordModel)
_rules_by_name: dict[str, Mapping[str, Any]] = {}


def record_type(dtype: np.dtype, rules: Mapping[str, Any]) -> Any:
    """The type of a record that has this layout, and these rules by the names of their hooks."""
    name = f"Rules_{fingerprint(dtype, *rules.values())}"
    _rules_by_name[name] = rules
    return _GameRecord(numba.from_dtype(dtype), name)


def resolve_by_game(hook: Callable[..., None]) -> None:
    """Compile each call of `hook` as a call of the rule that its first argument's game has under that name."""

    @overload(hook, jit_options=RULE_OPTIONS, strict=False)
    def resolve(game: _GameRecord, *arguments: Any) -> Callable[..., None]:
        return _rules_by_name[game.rules_name][hook.__name__]
