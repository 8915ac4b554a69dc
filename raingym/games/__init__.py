"""The registry of ids, ours and other people's. A game's code loads only when one of its ids is used."""

import contextlib
import copyreg
import dataclasses
import re
import warnings
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

import gymnasium

from raingym import user_modules
from raingym.checks import brief, unknown
from raingym.games import entry_points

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
_ID = re.compile(r"[A-Za-z][A-Za-z0-9_.-]{0,59}-v(0|[1-9][0-9]{0,5})")  # ids become the names of files


class _Entry(NamedTuple):
    game: "str | Game | None"
    base: str | None
    settings: dict[str, Any]
    package: str = ""  # the installed package whose entry point registered it


class _Loaded(NamedTuple):
    definition: "Game"  # as its author or its base gave it
    game: "Game"


_entries: dict[str, _Entry] = {}
_loaded: dict[str, _Loaded] = {}
_imported = False
_package = ""  # whose entry point is running
_stand_in: ContextVar["Game | None"] = ContextVar("stand_in", default=None)


def register(id: str, game: "str | Game | None" = None, *, base: str | None = None, **settings: Any) -> None:
    """Give an id to a game of your own, or to a variant of another id. It then works wherever a built-in id does.

    `game` is a `raingym.authoring.Game`, or its place as `"module:NAME"`, which loads on first use. For a variant, give
    the `base` id instead. `settings` become the new id's defaults. Registering an id again redefines it for new envs.
    """
    if not isinstance(id, str) or not _ID.fullmatch(id):
        raise ValueError(f"An id is a short name and a version, such as 'Firefly-v0', and this is {brief(id)}")
    if (game is None) == (base is None):
        raise TypeError(f"register() needs either a game, such as 'firefly:FIREFLY', or a base id for {id}")
    with _naming(id):
        entry = _Entry(game, None if base is None else portable(_known(base)), settings, _package)
    old = _entries.get(id)
    is_same = old is not None and old[:3] == entry[:3]
    if id in gymnasium.registry and not is_same and (old is None or id in IDS or _package not in ("", old.package)):
        raise ValueError(f"The id {id} is taken. Choose another name, or another version")
    if id in _bases(entry):
        raise ValueError(f"{id} cannot be a variant of itself")
    # Refuse a bad one now. But load no game early without keywords to check, and no Numba as part of `import raingym`.
    loaded = None
    if _imported and (settings or not isinstance(game, str | None)):
        with contextlib.suppress(ImportError):  # its module may be half imported, or not yet on the path
            loaded = _build(id, entry, _definition(id, entry))
    _loaded.pop(id, None)
    if loaded:
        _loaded[id] = loaded
    if not is_same or id not in gymnasium.registry:
        _entries[id] = entry
        homes = {"entry_point": "raingym.envs.env:Env", "vector_entry_point": "raingym.envs.vector:VectorEnv"}
        gymnasium.register(id, **homes, kwargs={"game": portable(id)})  # type: ignore[arg-type]


def register_all() -> None:
    """Register our ids, and those of installed packages. A broken package costs a warning, and only its own ids.

    An entry point that is named for an id gives the place of a game. Any other is a function that calls `register`,
    or a module that does so when it is imported.
    """
    global _imported, _package
    for env_id, place in _TABLE.items():
        register(env_id, place)
    games_first = sorted(entry_points.installed(), key=lambda each: not _ID.fullmatch(each[1].name))
    for _package, point in games_first:  # since a variant needs its base
        with entry_points.skipping(f"the entry point {point.name} = {point.value} of the package {_package}"):
            if _ID.fullmatch(point.name):
                register(point.name, point.value.partition("[")[0].strip())
            elif callable(loaded := point.load()):
                loaded()
            elif not isinstance(loaded, ModuleType):
                raise TypeError("it is not a function or a module. Name a game's entry point for its id, as in Mine-v0")
    _imported, _package = True, ""


def ids() -> tuple[str, ...]:
    """Every registered id: the built-in ones, then the rest."""
    return tuple(_entries)


def load(env_id: str) -> "Game":
    """The game behind an id, which may carry Gymnasium's `raingym:` prefix, as its source stands now."""
    from raingym.games import live_edits

    name, stand_in = _known(env_id), _stand_in.get()
    if stand_in and stand_in.id == name:
        return stand_in
    entry, loaded = _entries[name], _loaded.get(name)
    with entry_points.blaming(name, entry.package):
        definition = _definition(name, entry)
        if loaded is None or loaded.definition is not definition:
            loaded = _loaded[name] = _build(name, entry, definition)
        if entry.base is not None:
            return loaded.game
        is_edited, newer = loaded.game.rules.source.is_edited(), live_edits.redefinitions(definition)
        if is_edited and not newer:  # or else old rules would be mixed with the helpers and constants of new ones
            loaded = _loaded[name] = _build(name, entry, definition)
    if newer and not is_edited:  # they may simply be the next game in a notebook
        in_use = [part for each in _loaded.values() for part in live_edits.parts_of(each.definition)]
        newer = [part for part in newer if part not in in_use]
    if newer:
        warnings.warn(
            f"{name} plays as it did before {newer[0].__name__} was defined again. To use the new code, build its "
            "Rules and Game again, and register that",
            stacklevel=1,
        )
    return loaded.game


def load_all() -> Iterator["Game"]:
    """The game behind each id. One that is somebody else's and cannot be loaded costs a warning."""
    for env_id in ids():
        game = None
        with contextlib.nullcontext() if env_id in IDS else entry_points.skipping(env_id):
            game = load(env_id)
        if game:
            yield game


@contextlib.contextmanager
def standing_in(game: "Game") -> Iterator[None]:
    """Meanwhile, in this thread, the game's id loads this game."""
    token = _stand_in.set(game)
    try:
        yield
    finally:
        _stand_in.reset(token)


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


def _definition(env_id: str, entry: _Entry) -> "Game":
    """A place is looked up every time, since its module may have been reloaded."""
    from raingym.games.game import Game

    game = entry_points.found_at(entry.game, f"{env_id} is registered as") if entry.base is None else load(entry.base)
    if not isinstance(game, Game):
        raise TypeError(f"{env_id} must be registered as a raingym.authoring.Game, not {brief(game)}")
    return game


def _build(env_id: str, entry: _Entry, definition: "Game") -> _Loaded:
    from raingym.games import live_edits

    copyreg.pickle(type(definition), _reduce)
    with _naming(env_id):
        game = definition if entry.base else live_edits.frozen(definition)
        if game.checked and not entry.base and env_id not in IDS:
            game = dataclasses.replace(game, rules=game.rules.with_checks())
        game = dataclasses.replace(game, id=env_id, base=entry.base and (game.base or game.id))
        return _Loaded(definition, game.with_defaults(entry.settings))


def _reduce(game: "Game") -> tuple[Any, ...]:
    """A game is pickled as its id. Unless it is one of ours, that must still be the same game when it is unpickled."""
    from raingym.games import live_edits

    is_ours = (game.base or game.id) in IDS
    return _unpickle, (portable(game.id), None if is_ours else live_edits.fingerprint(game))


def _unpickle(env_id: str, fingerprint: str | None) -> "Game":
    from raingym.games import live_edits

    game = load(env_id)
    if fingerprint and fingerprint != live_edits.fingerprint(game):
        raise ValueError(f"This was made with another version of {env_id}, whose source has been edited. Make it again")
    return game


@contextlib.contextmanager
def _naming(env_id: str) -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError) as problem:
        kind = TypeError if isinstance(problem, TypeError) else ValueError
        raise kind(f"{env_id} cannot be registered: {problem}") from problem
