"""The spaces that every game has with `shared_spaces=True`. All that is defined here is frozen, as an id is."""

import itertools
from typing import Any

import numpy as np
from gymnasium import spaces

from raingym.engine.actions import Action
from raingym.engine.batch import Actions
from raingym.engine.entry import NO_FLOATS, NO_INTS
from raingym.engine.scene import COLUMNS, X
from raingym.envs.actions import ActionSet, as_axes
from raingym.games.game import Game
from raingym.render.look import ROLES
from raingym.render.tokens import Columns, rows_for_everything

FEATURES, FEATURE_BOUND = 264, 32
TABLE_ROWS, TOKEN_ROWS = 292, 288

GRID = 16  # cells a side, that can be clicked
_CENTRES = list(enumerate((2 * cell + 1) / GRID - 1 for cell in range(GRID)))
_MOVES = {
    **{"up": (0, -1), "up_right": (1, -1), "right": (1, 0), "down_right": (1, 1)},
    **{"down": (0, 1), "down_left": (-1, 1), "left": (-1, 0), "up_left": (-1, -1)},
}
_PURCHASES = ("buy_size", "buy_thrust", "buy_rod", "buy_life")
ACTIONS = (
    Action("wait"),
    *(Action(name, x, y) for name, (x, y) in _MOVES.items()),
    *(Action(name, button=button) for button, name in enumerate(_PURCHASES, 1)),
    *(Action(f"click_{row}_{column}", x, y, 1) for (row, y), (column, x) in itertools.product(_CENTRES, repeat=2)),
)
AXES = ("x", "y", "click", *_PURCHASES)  # a game's own axes are the first of these

VARIANTS = 4  # kinds that may have one role in one game
_VARIANT_MARKS = tuple(f"variant_{n}" for n in range(1, VARIANTS))
_NUMBERS = (
    *("score", "goal", "clock", "lives", "level"),
    *("warning", "lightning", "money", "games", "shop", "size", "thrust", "rod", "life"),
    *("water", "pulse", "umbrella_held", "shelter", "count", "clicks"),
)
_SPARE_NUMBERS = tuple(f"other_{n}" for n in range(1, 5))
TOKEN_NAMES = (
    "real",
    *(f"is_{role}" for role in ("player", "status", *ROLES)),
    *_VARIANT_MARKS,
    *COLUMNS[X:],
    *(f"status_{name}" for name in _NUMBERS + _SPARE_NUMBERS),
)


class SharedActionSet(ActionSet):
    """The shared actions of one game. Each plays one of the game's own, and one that it lacks plays as `wait` does."""

    def __init__(self, game: Game, continuous: bool) -> None:
        super().__init__(game, continuous and bool(game.axes))
        self._places = _places_of(game)  # of the game's own actions, among the shared ones
        self._own = np.full(len(ACTIONS), self._places.argmin())  # the reverse
        self._own[self._places] = np.arange(len(self._places))
        self._is_offered = np.isin(np.arange(len(ACTIONS)), self._places)
        self._as_axes = np.array([_axes_of(ACTIONS[place]) for place in self._places], np.float32)
        self.controls = self.controls[self._own]
        self._offer(continuous, AXES, ACTIONS)

    def checked(self, actions: Any, shape: tuple[int, ...]) -> Actions:
        if not self.continuous:
            return super().checked(actions, shape)
        return self.played(as_axes(actions, shape, len(AXES)))

    def played(self, axes: np.ndarray) -> Actions:
        """What the entry takes, for continuous actions that have been checked against the shared space."""
        played = np.ascontiguousarray(self.narrowed(axes))
        return (NO_INTS, played, 1) if self.own_continuous else (played, NO_FLOATS, 1)

    def narrowed(self, axes: Any, numpy: Any = np) -> Any:
        """The game's own axes, from the shared ones in a last axis. `numpy` may be JAX's.

        A game that has none gets a discrete action. That is the nearest in x and y, of those that press nothing or
        whose axis is above 0. Of several that are as near, it is the one whose axis is highest.
        """
        if self.own_continuous:
            return axes[..., : len(self.game.axes)]
        (xs, ys), buttons = self._as_axes[:, :2].T, self._as_axes[:, 2:]
        pressure = axes[..., 2 + buttons.argmax(axis=1)] * buttons.max(axis=1)
        distance = xs * (xs - 2 * axes[..., :1]) + ys * (ys - 2 * axes[..., 1:2])  # its square, less a constant
        distance = numpy.where((pressure > 0) | ~buttons.any(axis=1), distance, np.inf)
        is_nearest = distance == distance.min(axis=-1, keepdims=True)
        return numpy.asarray(self._places)[numpy.where(is_nearest, pressure, -1).argmax(axis=-1)]

    def to_own(self, actions: Actions) -> np.ndarray:
        return actions[1] if self.own_continuous else self._own[actions[0]]

    def from_own(self, actions: Any, continuous: bool) -> Any:
        if not continuous:
            return (self._as_axes if self.continuous else self._places).take(actions, axis=0)
        return np.pad(actions, [*[(0, 0)] * (np.ndim(actions) - 1), (0, len(AXES) - len(self.game.axes))])

    def masks(self, records: np.ndarray, indices: Any = slice(None)) -> np.ndarray:
        own = super().masks(records, indices)
        masks = np.zeros((*own.shape[:-1], len(ACTIONS)), bool)
        if "action_mask" in self.game.info:
            masks[..., self._places] = own
        else:
            masks[...] = self._is_offered
        return masks

    def traced_masks(self, own: Any) -> Any:
        return own[self._own] & self._is_offered


def padded_vector(game: Game) -> tuple[spaces.Box, tuple[str, ...]]:
    """The space, and the names of this game's features and of its padding."""
    if len(game.features) > FEATURES:
        raise _misfit(game, f"it has {len(game.features):,} features, and the shared vector has room for {FEATURES}")
    for name, low, high, _ in game.features:
        if max(-low, high) > FEATURE_BOUND:
            raise _misfit(game, f"its feature {name} runs from {low:g} to {high:g}, beyond +-{FEATURE_BOUND}. Scale it")
    names = (*(each.name for each in game.features), *(f"padding_{n}" for n in range(len(game.features), FEATURES)))
    return spaces.Box(-FEATURE_BOUND, FEATURE_BOUND, (FEATURES,), np.float32), names


def table_rows(game: Game) -> int:
    if game.rows > TABLE_ROWS:
        raise _misfit(game, f"its entity table has {game.rows:,} rows, and the shared one has {TABLE_ROWS}")
    return TABLE_ROWS


def token_rows(game: Game, max_tokens: int | None) -> int:
    if max_tokens is None and (rows := rows_for_everything(game.look, game.rows)) > TOKEN_ROWS:
        raise _misfit(game, f"it may have {rows:,} tokens, and there is room for {TOKEN_ROWS}. Give max_tokens")
    return max_tokens or TOKEN_ROWS


def columns(game: Game) -> Columns:
    """A thing is marked with its role, and as a variant unless it is the first kind of that role, by their numbers.

    A number goes in the column of its name, or else in the next spare one.
    """
    found: dict[int, tuple[str, ...]] = {}
    variants = {role: [(), *zip(_VARIANT_MARKS)] for role in ROLES}
    numbers, spare = set(_NUMBERS), list(_SPARE_NUMBERS)
    for number, kind in sorted(game.look.kinds.items()):
        if kind.is_thing and number == game.look.player:
            found[number] = ("is_player",)
        elif kind.is_thing and variants[kind.role]:
            found[number] = (f"is_{kind.role}", *variants[kind.role].pop(0))
        elif kind.is_thing:
            advice = f"Give each Kind a role of {', '.join(ROLES)}"
            raise _misfit(game, f"more than {VARIANTS} of its kinds have the role {kind.role!r}. {advice}")
        elif kind.name in numbers or spare:
            found[number] = (f"status_{kind.name if kind.name in numbers else spare.pop(0)}",)
            numbers.discard(kind.name)
        else:
            known = ", ".join(_NUMBERS)
            raise _misfit(
                game, f"tokens have no column for {kind.name}. They have {len(_SPARE_NUMBERS)} besides {known}"
            )
    return Columns(TOKEN_NAMES, {number: tuple(map(TOKEN_NAMES.index, names)) for number, names in found.items()})


def _places_of(game: Game) -> np.ndarray:
    """A move is known by where it steers. What a button does is up to the game, so its name must match as well."""
    places = {action if action.button else action[1:]: place for place, action in enumerate(ACTIONS)}
    for action in game.actions:
        if (action if action.button else action[1:]) not in places:
            raise _misfit(
                game,
                f"{action} is not a shared action. Those are to wait, to steer with x and y of -1, 0 or 1, "
                "and the purchases of RaindropStory-v0 and the clicks of Boomshine-v0 under their own names",
            )
    if all(any(action[1:]) for action in game.actions):
        raise _misfit(game, "it has no action that does nothing, which the shared action 0 must play")
    return np.array([places[action if action.button else action[1:]] for action in game.actions])


def _axes_of(action: Action) -> list[float]:
    return [action.x, action.y, *(action.name.startswith(name) for name in AXES[2:])]


def _misfit(game: Game, reason: str) -> ValueError:
    return ValueError(f"{game.id} cannot have shared_spaces=True: {reason}")
