"""The actions that a caller chose, and turning whatever is passed as one into arrays that compiled code can trust."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from raingym.checks import brief, is_sequence
from raingym.engine.actions import Action, controls_of
from raingym.engine.batch import Actions
from raingym.engine.entry import NO_FLOATS, NO_INTS
from raingym.engine.spec import Spec

_INT64, _UINT64 = np.dtype(np.int64), np.dtype(np.uint64)
_REALS, _LISTS = {float, int, np.float32, np.float64}, {list, tuple}


class ActionSet:
    """A game's own actions, discrete or `continuous`. The entry looks the discrete ones up in `controls`."""

    def __init__(self, game: Spec, continuous: bool) -> None:
        if continuous and not game.axes:
            raise ValueError(f"{game.id} has discrete actions only, so continuous must be False")
        self.game, self.own_continuous, self.controls = game, continuous, controls_of(game.actions)
        self._offer(continuous, [axis.name for axis in game.axes], game.actions)

    def checked(self, actions: Any, shape: tuple[int, ...]) -> Actions:
        """A caller's actions, as the entry takes them."""
        if self.continuous:
            return NO_INTS, as_axes(actions, shape, self._count), 1
        return as_choices(actions, shape, self._count), NO_FLOATS, 1

    def to_own(self, actions: Actions) -> np.ndarray:
        """Checked actions as the game's own, which are continuous if `own_continuous`."""
        return actions[1] if self.continuous else actions[0]

    def from_own(self, actions: Any, continuous: bool) -> Any:
        """Those of this set that do the same as one or more of the game's own."""
        return actions

    def masks(self, records: np.ndarray, indices: Any = slice(None)) -> np.ndarray:
        """Which discrete actions are legal in these games. Where a game never forbids one, all are."""
        if "action_mask" in self.game.info:
            return records["action_mask"][indices].astype(bool)
        return np.ones((*records["phase"][indices].shape, len(self.game.actions)), bool)

    def traced_masks(self, own: Any) -> Any:
        """`masks` for JAX, from one game's mask of its own actions."""
        return own

    def _offer(self, continuous: bool, axes: Sequence[str], actions: Sequence[Action]) -> None:
        self.continuous, self.names = continuous, tuple(axes if continuous else (each.name for each in actions))
        self._count = count = len(self.names)
        self.space: Any = spaces.Box(-1, 1, (count,), np.float32) if continuous else spaces.Discrete(count)


def as_choices(actions: Any, shape: tuple[int, ...], count: int) -> np.ndarray:
    """Discrete actions of this shape, as a flat int64 array."""
    given = actions
    if type(given) is not np.ndarray or given.dtype is not _INT64 or given.shape != shape:
        given = actions = _as_numbers(actions, shape)
        if given.dtype.kind == "f":
            actions = np.where((given >= 0) & (given < count) & (given == np.floor(given)), given, count)
        actions = actions.astype(_INT64)
    choices = actions.ravel()  # contiguous, whatever it was
    unsigned = choices.view(_UINT64)  # negative numbers become huge, so one pass tests both ends
    if len(unsigned) and unsigned.item(unsigned.argmax()) >= count:
        raise _refusal(given.ravel(), unsigned >= count, f"a whole number from 0 to {count - 1}", shape)
    return choices


def as_axes(actions: Any, shape: tuple[int, ...], count: int) -> np.ndarray:
    """Continuous actions of this shape plus `count` axes, as float32 rows in [-1, 1]."""
    if not shape and write_axes(actions, (row := np.empty((1, count), np.float32))[0].data):
        return row
    given = _as_numbers(actions, (*shape, count), also=shape if count == 1 else None).reshape(-1, count)
    if not (finite := np.isfinite(given)).all():
        raise _refusal(given, ~finite.all(axis=1), "finite", shape)
    wide = given if given.dtype.kind == "f" else given.astype(np.float32)
    return np.ascontiguousarray(np.minimum(np.maximum(wide, -1), 1), np.float32)


def write_axes(action: Any, row: "memoryview[Any]") -> bool:
    """`as_axes` for one action, and whether it was of ordinary numbers. For so few, Python is quicker than NumPy."""
    values = action.tolist() if type(action) is np.ndarray else action
    if type(values) not in _LISTS or len(values) != len(row):
        return False
    for axis, value in enumerate(values):
        if type(value) not in _REALS or not -1e18 < value < 1e18:
            return False
        row[axis] = -1.0 if value < -1.0 else 1.0 if value > 1.0 else value
    return True


def _as_numbers(actions: Any, shape: tuple[int, ...], also: tuple[int, ...] | None = None) -> np.ndarray:
    if type(actions) is not np.ndarray:
        if isinstance(actions, range) and (len(actions),) not in (shape, also):  # it may be too long to convert
            raise ValueError(f"The action must have shape {shape}, not {(len(actions),)}")
        try:
            actions = as_array(actions)
        except ValueError:
            raise ValueError(f"The action must have shape {shape}, but {brief(actions)} is ragged") from None
    if actions.dtype.kind not in "iufb":
        if not np.can_cast(actions.dtype, np.float32):  # JAX's bfloat16 can be, though NumPy does not call it a float
            raise ValueError(f"The action must be made of numbers, not {brief(actions.tolist())}")
        actions = actions.astype(np.float32)
    if actions.shape != shape and actions.shape != also:
        raise ValueError(f"The action must have shape {shape}, not {actions.shape}")
    return actions


def as_array(actions: Any) -> np.ndarray:
    """Any actions that a step takes, unchecked."""
    if hasattr(actions, "detach"):  # a torch tensor: perhaps on a GPU, with a gradient, or of a type that NumPy lacks
        is_narrow = actions.is_floating_point() and actions.element_size() < 4
        return (actions.float() if is_narrow else actions).numpy(force=True)
    if is_sequence(actions) and any(hasattr(kind, "detach") for kind in set(map(type, actions))):
        actions = [as_array(each) for each in actions]
    return np.asarray(actions)


def _refusal(given: np.ndarray, bad: np.ndarray, wanted: str, shape: tuple[int, ...]) -> ValueError:
    at = int(bad.argmax())
    whose = ("", " for slot {}", " for row {} at step {}")[len(shape)].format(*np.unravel_index(at, shape))
    return ValueError(f"The action{whose} must be {wanted}, not {brief(given[at].tolist())}")
