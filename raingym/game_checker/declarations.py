"""The checks of what a `Game` declares that need no play. Each raises ValueError."""

import numbers
from typing import Any

import numpy as np

from raingym import games
from raingym.checks import brief, real_number, whole_number
from raingym.engine import hooks
from raingym.engine.events import Counter
from raingym.engine.records import fields_of
from raingym.engine.settings import Varied
from raingym.engine.spec import Option
from raingym.envs import configuration
from raingym.envs.base_core import OTHERS_OPTIONS
from raingym.envs.core import Core
from raingym.envs.snapshot_layout import state_fields
from raingym.games.game import Game
from raingym.render.look import BAR, HIDDEN


def check(game: Game) -> None:
    for each in (_names, _features, _fields, _events, _settings, _actions, _info, _options, _splits, _look, _presenter):
        each(game)


def _names(game: Game) -> None:
    named: dict[str, Any] = {"features": game.features, "actions": game.actions, "axes": game.axes}
    for what, parts in {**named, "kinds": game.look.kinds.values()}.items():
        names = [part.name for part in parts]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two of its {what} are called {repeated[0]}")


def _features(game: Game) -> None:
    for feature in game.features:
        if not -np.inf < feature.low < feature.high < np.inf:
            raise ValueError(f"the feature {feature.name} needs finite bounds, with the lower first")


def _fields(game: Game) -> None:
    for name, field in state_fields(game).items():
        if not field.low <= field.when_absent <= field.high:
            raise ValueError(f"the field {name} needs a range with the lower end first, and with `absent` inside it")


def _events(game: Game) -> None:
    for name, words in (game.counters | game.endings).items():
        if not isinstance(words, str) or not words.strip() or not words.isprintable():
            raise ValueError(f"the field {name} needs one line of words that say what it records, not {brief(words)}")
    fields = fields_of(game.rules.state)
    for name, field in fields.items():
        if isinstance(field, Counter) and field.needs not in (None, *(game.rules.dtype["settings"].names or ())):
            raise ValueError(f"the counter {name} needs {brief(field.needs)}, which is not a setting")
    for name in (*game.counters, *game.endings, *filter(None, [game.stage])):
        if getattr(fields[name], "is_cache", False):
            raise ValueError(f"the field {name} cannot be a `cache`, since a snapshot must keep it")


def _settings(game: Game) -> None:
    for name, setting in game.settings.items():
        setting.encode(f"`absent` of the setting {name}", setting.value_when_absent)


def _actions(game: Game) -> None:
    for action in game.actions:
        real_number(f"x of the action {action.name}", action.x, -1, 1)
        real_number(f"y of the action {action.name}", action.y, -1, 1)
        whole_number(f"the button of the action {action.name}", action.button + 0, 0, 2**24)  # True counts as 1
    if game.rules.press is hooks.press and (len(game.axes) > 2 or any(action.button for action in game.actions)):
        raise ValueError("its actions have a button, but its Rules have no press")


def _info(game: Game) -> None:
    for name in game.info:
        if game.rules.dtype[name].names:
            raise ValueError(f"its info names {name}, which is a record and not a field")
    if "action_mask" in game.info and game.rules.dtype["action_mask"].shape != (len(game.actions),):
        raise ValueError(f"its action_mask needs one item for each of its {len(game.actions)} actions")


def _options(game: Game) -> None:
    for name, option in game.options.items():
        if name in ("episode_seed", *OTHERS_OPTIONS):
            raise ValueError(f"the reset option {name} has a name that is taken")
        if not isinstance(option, Option) or not callable(option.parse):
            raise ValueError(f"the reset option {name} must be Option(function, doc), not {brief(option)}")


def _splits(game: Game) -> None:
    for name, varied in game.splits.items():
        if not isinstance(varied, Varied):
            raise ValueError(f"the split of {name} must be Varied(train, below, above), not {brief(varied)}")
    for split in configuration.SPLITS if game.splits else ():
        try:
            Core(game.id, 1, split=split)
        except ValueError as problem:
            raise ValueError(f"split={split!r} cannot be played: {problem}".replace("In randomize, ", "")) from None
    for name, (train, below, above) in game.splits.items():
        if (below and below[1] >= train[0]) or (above and above[0] <= train[1]):
            raise ValueError(f"in the split of {name}, `below` and `above` must lie wholly below and above `train`")
    if game.splits and not any(varied.below or varied.above for varied in game.splits.values()):
        raise ValueError("its splits hold nothing out. Give one of them a range `below` or `above`")


def _look(game: Game) -> None:
    kinds = game.look.kinds.values()
    for name, colour in [("background", game.look.background), *((kind.name, kind.colour) for kind in kinds)]:
        if np.shape(colour) != (3,) or not all(isinstance(n, numbers.Real) and n in range(256) for n in colour):
            raise ValueError(f"the colour of its {name} must be three whole numbers from 0 to 255, not {brief(colour)}")
    for kind in kinds:
        whole_number(f"the shape of its {kind.name}", kind.shape, HIDDEN, BAR)
        real_number(f"the opacity of its {kind.name}", kind.opacity, 0, 1)
        if not (0 < kind.unit < np.inf and 0 <= kind.smallest < np.inf):
            raise ValueError(f"its {kind.name} needs a `unit` above 0, and a `smallest` of 0 or more")


def _presenter(game: Game) -> None:
    """A presenter may read whatever all the built-in ids that use it have."""
    if not game.presenter or (game.base or game.id) in games.IDS:
        return
    users = [each for each in map(games.load, games.IDS) if each.presenter == game.presenter]
    if lacking := set.intersection(*(set(each.look.kinds) for each in users)) - game.look.kinds.keys():
        number = min(lacking)
        raise ValueError(f"the {game.presenter} presenter needs the kind {number}, {users[0].look.kinds[number].name}")
