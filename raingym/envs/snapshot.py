"""Saved games: the opaque `State` that `get_state` returns, and its file format."""

import contextlib
import os
import zlib
from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np

from raingym import games
from raingym.checks import brief, counted, is_sequence
from raingym.engine.records import as_bytes, columns, take
from raingym.envs import snapshot_layout
from raingym.file_format import Format
from raingym.files import write_atomically
from raingym.games import live_edits
from raingym.games.game import Game

# The header names each field, and the body holds them one after another, so a file outlives the record's layout.
FORMAT = Format("snapshot", version=1, max_bytes=2**28)


class State:
    """One or more episodes of one id, frozen, as `get_state` returns them.

    It has a length, and can be indexed, compared, pickled and saved.
    """

    __slots__ = ("_checksum", "_data", "_game")

    def __init__(self, game: Game, records: np.ndarray) -> None:
        self._game, self._data = game, as_bytes(records).tobytes()
        self._checksum = zlib.crc32(self._data)

    @property
    def id(self) -> str:
        """The id of its game."""
        return self._game.id

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a snapshot file."""
        write_atomically(path, self.to_bytes())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a snapshot file, or raise `raingym.FormatError`."""
        return cls.from_bytes(FORMAT.read(path))

    def to_bytes(self) -> bytes:
        """The contents of a snapshot file."""
        records = records_of([self], self._game)
        header = {"id": self.id, "count": len(records), "fields": snapshot_layout.layout(records)}
        return FORMAT.pack(header, b"".join(values.tobytes() for _, values in columns(records)))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Read the contents of a snapshot file, or raise `raingym.FormatError`."""
        header, body = FORMAT.unpack(data)
        if header.get("id") not in games.ids():
            raise FORMAT.error(f"is of {games.unregistered(header.get('id'))}")
        game = games.load(header["id"])
        with _refusing():
            fields = snapshot_layout.split(header.get("fields"), header.get("count"), body)
            return cls(game, snapshot_layout.records_from(game, fields))

    def __len__(self) -> int:
        return len(self._data) // self._game.rules.dtype.itemsize

    def __getitem__(self, index: Any) -> "State":
        return State(self._game, take(np.frombuffer(self._data, self._game.rules.dtype), np.arange(len(self))[index]))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, State) or self.id != other.id:
            return False
        return self._data == other._data or self._without_caches() == other._without_caches()

    def __hash__(self) -> int:
        return zlib.crc32(self._without_caches())

    def __repr__(self) -> str:
        return f"<State of {counted(len(self), self.id + ' episode')}>"

    def __reduce__(self) -> tuple[Any, ...]:
        game = self._game
        return _unpickle, (games.portable(game.id), game.rules.dtype, self._data, live_edits.fingerprint(game))

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def _without_caches(self) -> bytes:
        records = np.frombuffer(bytearray(self._data), self._game.rules.dtype)
        fields = dict(columns(records))
        for name in snapshot_layout.caches(self._game):
            fields[name][...] = 0
        return as_bytes(records).tobytes()


def states_in(given: Any) -> Sequence[State]:
    """A caller's state, or sequence of states, as a sequence."""
    parts = given if is_sequence(given) else [given]
    for part in parts:
        if not isinstance(part, State):
            raise TypeError(f"A state must come from get_state() or State.load(), and this is {brief(part)}")
    return parts


def records_of(parts: Sequence[State], game: Game) -> np.ndarray:
    """The records in these states, if they are whole and this game can play them."""
    for part in parts:
        if part.id != game.id and game.state_kind not in (part._game.state_kind, games.load(part.id).state_kind):
            raise ValueError(
                f"This state is from {part.id}, and cannot be used in {game.id}. A state moves only between ids that "
                "have the same rules and settings, such as a night id and its day, or a variant and its base"
            )
        if zlib.crc32(part._data) != part._checksum:
            raise ValueError("This state is damaged: its checksum does not match")
    data = (part._data if part._game is game else _carried_over(part, game) for part in parts)
    return np.frombuffer(b"".join(data), game.rules.dtype)


def _carried_over(state: State, game: Game) -> bytes:
    """A state's data for another id or version of its game. An edited one reads it by its fields' names, as a file."""
    if live_edits.state_fingerprint(state._game) == live_edits.state_fingerprint(game):
        return state._data
    try:
        fields = dict(columns(np.frombuffer(state._data, state._game.rules.dtype)))
        return as_bytes(snapshot_layout.records_from(game, fields)).tobytes()
    except ValueError as problem:
        raise ValueError(
            f"This state is from another version of {game.id}, and does not fit this one: {problem}"
        ) from None


def _unpickle(env_id: str, dtype: np.dtype, data: bytes, fingerprint: str) -> State:
    game, records = games.load(env_id), np.frombuffer(data, dtype)
    if dtype == game.rules.dtype and fingerprint == live_edits.fingerprint(game):
        return State(game, records)
    with _refusing():
        return State(game, snapshot_layout.records_from(game, dict(columns(records))))


@contextlib.contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except snapshot_layout.UnknownFieldError as problem:
        raise FORMAT.error(f"has {problem}. It may be from a newer release of its game") from None
    except ValueError as problem:
        raise FORMAT.error(f"is damaged: {problem}") from None
