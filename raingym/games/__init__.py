"""The registry of ids, ours and other people's. A game's code loads only when one of its ids is used."""

import copyreg
import dataclasses
import importlib.metadata
import pkgutil
import re
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import gymnasium

from raingym import user_modules
from raingym.checks import brief, unknown

if TYPE_CHECKING:
    from raingym.games.game import Game

_TABLE = {
    "Raindrop-v0": "raingym.games.raindrop.config:TIME_ATTACK",
    "RaindropSurvival-v0": "raingym.games.raindrop.config:SURVIVAL",
    "RaindropStory-v0": "raingym.games.raindrop.config:STORY",
    "Flood-v0": "raingym.games.flood.config:FLOOD",
    "FloodStorm-v0": "raingym.games.flood.config:STORM",
    "Boomshine-v0": "raingym.games.boomshine.config:CAMPAIGN",
    "BoomshineClassic-v0": "raingym.games.boomshine.config:CLASSIC",
    "RaindropNight-v0": "raingym.games.raindrop.config:NIGHT",
    "FloodNight-v0": "raingym.games.flood.config:NIGHT",
}
IDS = tuple(_TABLE)
ENTRY_POINTS = "raingym.games"
_ID = re.compile(r"[A-Za-z][A-Za-z0-9_.-]{0,59}-v(0|[1-9][0-9]{0,5})")  # ids become the names of files


class _Entry(NamedTuple):
    game: "str | Game | None"
    base: str | None
    settings: dict[str, Any]


_entries: dict[str, _Entry] = {}
_loaded: dict[str, "Game"] = {}
_imported = False


def register(id: str, game: "str | Game | None" = None, *, base: str | None = None, **settings: Any) -> None:
    """Give an id to a game of your own, or to a variant of another id. It then works wherever a built-in id does.

    `game` is a `raingym.authoring.Game`, or its place as `"module:NAME"`, which loads on first use. For a variant, give
    the `base` id instead. `settings` become the new id's defaults.
    """
    if not isinstance(id, str) or not _ID.fullmatch(id):
        raise ValueError(f"An id is a short name and a version, such as 'Firefly-v0', and this is {brief(id)}")
    if (game is None) == (base is None):
        raise TypeError(f"register() needs either a game, such as 'firefly:FIREFLY', or a base id for {id}")
    entry = _Entry(game, None if base is None else portable(_known(base)), settings)
    if _entries.get(id) == entry:
        return
    if id in gymnasium.registry and (id in IDS or id not in _entries):
        raise ValueError(f"The id {id} is taken. Choose another name, or another version")
    if id in _bases(entry):
        raise ValueError(f"{id} cannot be a variant of itself")
    # Refuse a bad one now, unless that would load a game early, or Numba as part of `import raingym`.
    built = _build(id, entry) if _imported and (entry.base in IDS or not isinstance(game, str | None)) else None
    _entries[id] = entry
    for stale in [name for name in _loaded if id in (name, *_bases(_entries[name]))]:
        del _loaded[stale]
    if built:
        _loaded[id] = built
    homes = {"entry_point": "raingym.envs.env:Env", "vector_entry_point": "raingym.envs.vector:VectorEnv"}
    gymnasium.register(id, **homes, kwargs={"game": portable(id)})  # type: ignore[arg-type]


def register_all() -> None:
    """Register our ids, and those of installed packages. A broken package costs a warning, and only its own ids.

    An entry point that is named for an id gives the place of a game. Any other is a function that calls `register`,
    or a module that does so when it is imported.
    """
    global _imported
    for env_id, place in _TABLE.items():
        register(env_id, place)
    points = importlib.metadata.entry_points(group=ENTRY_POINTS)
    for point in sorted(points, key=lambda point: not _ID.fullmatch(point.name)):  # games before their variants
        try:
            if _ID.fullmatch(point.name):
                register(point.name, point.value)
            elif callable(loaded := point.load()):
                loaded()
        except Exception as problem:
            warnings.warn(f"raingym skipped the entry point {point.name} = {point.value}: {problem}", stacklevel=2)
    _imported = True


def ids() -> tuple[str, ...]:
    """Every registered id: the built-in ones, then the rest."""
    return tuple(_entries)


def load(env_id: str) -> "Game":
    """The game behind an id, which may carry Gymnasium's `raingym:` prefix."""
    name = _known(env_id)
    if name not in _loaded:
        _loaded[name] = _build(name, _entries[name])
    return _loaded[name]


def unregistered(env_id: object) -> str:
    """For a message about a file that names an id which we do not know. Such a file never causes an import."""
    return (
        f"{brief(env_id)}, an id that is not registered. Install or register its game first, or begin the command with "
        "`raingym --import MODULE`. "
        "If it is a built-in id, it is from a newer raingym"
    )


def portable(env_id: str) -> str:
    """The id in a form that, pickled for a worker process, registers itself there."""
    return env_id if env_id in IDS else _PortableId(env_id)


class _PortableId(str):
    def __reduce__(self) -> tuple[Any, ...]:
        entry = _entries[self]  # a Game has no name to be found by, so the worker must register that itself
        return _arrive, (str(self), entry if isinstance(entry.game, str | None) else None, user_modules.imported)


def _arrive(env_id: str, entry: _Entry | None, modules: Sequence[str] = ()) -> str:
    for module in modules if env_id not in _entries else ():
        user_modules.import_module(module)
    if entry and env_id not in _entries:
        register(env_id, entry.game, base=entry.base, **entry.settings)
    return portable(_known(env_id))


def _known(env_id: object) -> str:
    name = str(env_id).removeprefix("raingym:")
    if name in _entries:
        return name
    if name in gymnasium.registry:
        raise ValueError(f"Gymnasium knows {name}, but raingym does not. Make a variant with raingym.register()")
    raise ValueError(unknown("id", env_id, _entries))


def _bases(entry: _Entry) -> list[str]:
    return [] if entry.base is None else [entry.base, *_bases(_entries[entry.base])]


def _build(env_id: str, entry: _Entry) -> "Game":
    from raingym.games.game import Game

    copyreg.pickle(Game, lambda game: (load, (portable(game.id),)))
    game: Any = entry.game if entry.base is None else load(entry.base)
    if isinstance(game, str):
        try:
            game = pkgutil.resolve_name(game)
        except (ImportError, AttributeError) as problem:
            raise ImportError(f"{env_id} is registered as {game!r}, which cannot be loaded: {problem}") from problem
    if not isinstance(game, Game):
        raise TypeError(f"{env_id} must be registered as a raingym.authoring.Game, not {brief(game)}")
    rules, base = game.rules.frozen(game.veil), entry.base and (game.base or game.id)
    return dataclasses.replace(game.with_defaults(entry.settings), id=env_id, rules=rules, base=base)
