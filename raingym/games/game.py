"""One id, whole: what the engine needs, and how it is shown and described."""

import functools
import importlib.util
import inspect
import re
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any, Self

import numpy as np

from raingym import user_modules
from raingym.checks import anchor_pair, brief, require_known, true_or_false
from raingym.engine import settings
from raingym.engine.actions import Action, Axis
from raingym.engine.episode import Episode
from raingym.engine.events import Counter, Ending
from raingym.engine.records import Field, fields_of
from raingym.engine.scene import MAX_KIND
from raingym.engine.spec import Feature, Spec
from raingym.games.entry_points import found_at
from raingym.render.look import ROLES, Kind, Look
from raingym.render.pygame_loader import load_with_pygame

_PLAIN = "raingym.render.default_picture"
_PRESENTERS = ("", "raindrop", "flood", "boomshine")


@dataclass(frozen=True, kw_only=True, eq=False)
class Game(Spec):
    """The definition of a game, which `raingym.register` gives an id.

    It needs `rules`, `settings` (from `offer`), the discrete `actions`, the `features` of the vector observation, the
    most `rows` that `describe` writes, a `look`, and a `title`. With `axes` it also takes continuous actions. `info`
    names fields of the state that join the info, and `options` are its reset options. `splits` maps settings to the
    `Varied` ranges of the keyword `split`. `veil(games)` hides things from the player: it edits an array of copies of
    the records, and `observe` and `describe` then see those.

    `picture` names a module with `draw(canvas, scene)`, and `controls` one with `KEYS` and
    `steer(scene, hands, frameskip)`. They load only when someone looks or plays. Without them, and with no modules of
    those names beside the game's state, it is drawn from its kinds and played with the arrow keys and the space bar.
    `presenter` gives it the arcade's sounds, effects and instructions for `"raindrop"`, `"flood"` or `"boomshine"`,
    whose kinds and settings it must then have.

    `agents` maps names, such as `"expert"`, to the game's scripts. Each is a function from one observation to a
    discrete action, an object with `predict`, or the place of either as `"module:name"`. `anchors` are the mean scores
    of random play and of the expert, from `raingym_agents.measure_anchors`. They are 0 and 1 on its normalised scale.

    `stage` names a `whole` field that never falls, such as the level, by which `--explain` divides an episode. Without
    one, it divides by time.

    `longest_episode` is a function of some of the settings, by their names, that says about how many steps an episode
    can last. `raingym.jax` truncates at twice that, or after an hour of play if it is not given.

    Its rules are `checked` as they run: a mistake such as an index out of bounds raises an error that names the file
    and line. Once it has passed `check_game`, `checked=False` makes it a little quicker.

    `sanity` takes records read from a file, whose fields are each in range, and returns which of them pass each named
    test between fields. Give one if some mix of values would hang or overflow the game.
    """

    title: str
    summary: str = ""  # one line
    reward: str = ""  # in words, for the docs
    ending: str = ""
    stage: str | None = None
    look: Look
    picture: str = ""
    controls: str = ""
    presenter: str = ""
    sanity: Callable[[Any], dict[str, Any]] | None = None
    longest_episode: Callable[..., float] | None = None
    agents: Mapping[str, Any] = field(default_factory=dict)
    anchors: tuple[float, float] | None = None
    checked: bool = True
    base: str | None = None  # for a variant, the id of the game that it varies

    def __post_init__(self) -> None:
        self._check_fields()
        self._check_settings()
        self._check()
        self._check_agents()
        true_or_false("checked", self.checked)
        if self.anchors is not None:
            object.__setattr__(self, "anchors", anchor_pair(f"The anchors of {self.title}", self.anchors))
        for part in ("picture", "controls"):
            object.__setattr__(self, part, getattr(self, part) or self._module_beside(part))

    @functools.cached_property
    def counters(self) -> dict[str, str]:
        """The name of each event that it counts, and what that is."""
        fields = fields_of(self.rules.state).items()
        return {name: f.doc for name, f in fields if isinstance(f, Counter) and f.needs in (None, *self.settings)}

    @functools.cached_property
    def endings(self) -> dict[str, str]:
        """The name of each flag that says why an episode ended, and its words."""
        return {name: f.words for name, f in fields_of(self.rules.state).items() if isinstance(f, Ending)}

    @functools.cached_property
    def plain_defaults(self) -> dict[str, Any]:
        """Its callers share it, so none may change it."""
        return {name: each.plain(name, each.default) for name, each in self.settings.items()}

    def load_picture(self) -> Any:
        """Something with `draw`. It loads pygame."""
        return load_with_pygame(self.picture) if self.picture else load_with_pygame(_PLAIN).Picture(self.look)

    def load_controls(self) -> Any:
        """Something with `KEYS` and `steer`. It loads pygame."""
        return load_with_pygame(self.controls) if self.controls else load_with_pygame(_PLAIN).Controls(self)

    def load_agent(self, name: str) -> Any:
        """One of its `agents`, as `evaluate` takes it."""
        return found_at(self.agents[name], f"The {name} agent of {self.id} is")

    def with_defaults(self, values: dict[str, Any]) -> Self:
        """The same game, with these defaults for its settings. It loses its splits if they would override one.

        It loses its anchors if any default changes.
        """
        require_known(f"{self.id} setting", values, self.settings, TypeError)
        offered = dict(self.settings)
        for name, value in values.items():
            each = offered[name]
            offered[name] = replace(each, default=each.plain(name, value), absent=each.value_when_absent)
        before = self.plain_defaults
        is_changed = any(offered[name].default != before[name] for name in values)
        splits = {} if values.keys() & self.splits.keys() else self.splits
        return replace(self, settings=offered, splits=splits, anchors=None if is_changed else self.anchors)

    def _check_fields(self) -> None:
        state = self.rules.state
        if not isinstance(state, type) or not issubclass(state, Episode):
            raise TypeError(f"The state of {self.title} must be a subclass of Episode, not {state!r}")
        engines = fields_of(Episode)
        for name, each in fields_of(state).items():
            field_of = f"The field {name} of {self.title}"
            if not (isinstance(each, Field) or (isinstance(each, type) and fields_of(each))):
                raise TypeError(f"{field_of} has no range. Give it whole(), real() or flag()")
            if isinstance(each, settings.Setting):
                raise TypeError(f"{field_of} is a setting, so declare it in the class of settings")
            is_a_score = name == "score" and isinstance(each, Field) and each.dtype.kind == "i"
            if name != "settings" and not is_a_score and each is not engines.get(name, each):
                raise TypeError(f"{field_of} is the engine's own. Use it without declaring it, or choose another name")
        for name in _unannotated(state):
            advice = "Declare it as in `lives: int = whole(0, 3)` or `frameskip: int = setting(...)`"
            warnings.warn(f"{name} has no annotation, so {self.title} ignores it. {advice}", stacklevel=4)

    def _check_settings(self) -> None:
        if not isinstance(self.settings, Mapping):
            raise TypeError(f"The settings of {self.title} must be `offer(Settings)`, not {brief(self.settings)}")
        record = self.rules.dtype["settings"]
        for name, each in self.settings.items():
            if name not in (record.names or ()):
                raise ValueError(f"The state of {self.title} has no setting {name}. Declare `settings: Settings` in it")
            room = np.iinfo(record[name]) if record[name].kind == "i" else None
            if each.dtype.kind != record[name].kind or (room and not room.min <= each.low <= each.high <= room.max):
                raise ValueError(f"{self.title} offers the setting {name} with a range that its state has no room for")
        settings.record_of(self.settings, record)

    def _check(self) -> None:
        state, kinds = self.rules.state, self.look.kinds
        if not isinstance(kinds, Mapping):
            raise TypeError(f"The kinds of {self.title} must be a dict, such as {{1: Kind(...)}}")
        listed = {Action: self.actions, Axis: self.axes, Feature: self.features, Kind: kinds.values()}
        for wanted, parts in listed.items():
            for part in parts:
                if not isinstance(part, wanted):
                    raise TypeError(f"{self.title} needs {wanted.__name__}(...) in place of {brief(part)}")
        whole_fields = [name for name in fields_of(state) if self.rules.dtype[name].kind == "i"]
        needs = {
            "the settings of EngineSettings": fields_of(settings.EngineSettings).keys() <= self.settings.keys(),
            "from 1 to 65,536 actions": 1 <= len(self.actions) <= 2**16,
            "at most 3 axes: x, y and the button": len(self.axes) <= 3,
            "at least one feature": len(self.features) > 0,
            "raindrop, flood, boomshine or nothing as its presenter": self.presenter in _PRESENTERS,
            "a whole number of rows, and at least one": isinstance(self.rows, Integral) and self.rows > 0,
            f"kinds numbered from 1 to {MAX_KIND}": all(1 <= number <= MAX_KIND for number in self.look.kinds),
            f"kinds with a role of {', '.join(ROLES)}": all(kind.role in ROLES for kind in self.look.kinds.values()),
            "a setting for each name in splits": self.splits.keys() <= self.settings.keys(),
            "its player among its kinds": self.look.player in (None, *self.look.kinds),
            "a field of its state for each name in info": set(self.info) <= fields_of(state).keys(),
            "a `whole` field of its state as its stage": self.stage in (None, *whole_fields),
        }
        for need, is_met in needs.items():
            if not is_met:
                raise ValueError(f"{self.title} must have {need}")

    def _check_agents(self) -> None:
        if not isinstance(self.agents, Mapping):
            raise TypeError(f"The agents of {self.title} must be a dict, such as {{'expert': function}}")
        for name, agent in self.agents.items():
            if not isinstance(name, str) or not re.fullmatch(r"[a-z][a-z0-9_-]{0,39}", name) or name == "random":
                raise ValueError(
                    f"An agent of {self.title} needs a short name in lower case, such as 'expert', and 'random' is "
                    f"taken. This is {brief(name)}"
                )
            if not (callable(agent) or hasattr(agent, "predict") or user_modules.is_place(agent)):
                raise TypeError(
                    f"The {name} agent of {self.title} must be a function, an object with predict(), or a place such "
                    f"as 'module:name', not {brief(agent)}"
                )

    def _module_beside(self, part: str) -> str:
        package = getattr(sys.modules.get(self.rules.state.__module__), "__package__", None)
        return f"{package}.{part}" if package and importlib.util.find_spec(f"{package}.{part}") else ""


def _unannotated(declared: type) -> Iterator[str]:
    """Only annotated names are fields, so `frameskip = 1` leaves the inherited setting as it was."""
    fields = fields_of(declared)
    for base in declared.__mro__:
        for name, value in vars(base).items():
            if (isinstance(value, Field) or name in fields) and name not in inspect.get_annotations(base):
                yield f"{base.__name__}.{name}"
    for inner in fields.values():
        if isinstance(inner, type):
            yield from _unannotated(inner)
