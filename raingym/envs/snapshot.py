"""Saved games: the opaque `State` that `get_state` returns, and its file format."""

import os
import zlib
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from raingym import games
from raingym.checks import brief, counted
from raingym.container import Format
from raingym.engine import settings
from raingym.engine.batch import MAX_SLOTS
from raingym.engine.records import Field, as_bytes, columns, fields_of, take, within
from raingym.files import write_atomically
from raingym.games.game import Game

# The header names each field, and the body holds them one after another, so a file outlives the record's layout.
FORMAT = Format("snapshot", version=1, max_bytes=2**28)


class State:
    """One or more episodes of one id, frozen. It has a length, can be indexed, compared and pickled, and saved."""

    __slots__ = ("_checksum", "_data", "_game")

    def __init__(self, game: Game, records: np.ndarray) -> None:
        self._game, self._data = game, as_bytes(records).tobytes()
        self._checksum = zlib.crc32(self._data)

    @property
    def id(self) -> str:
        return self._game.id

    def save(self, path: str | os.PathLike[str]) -> None:
        write_atomically(path, self.to_bytes())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a snapshot file, or raise `raingym.FormatError`."""
        return cls.from_bytes(FORMAT.read(path))

    def to_bytes(self) -> bytes:
        """The contents of a snapshot file."""
        records = records_of(self, self._game)
        header = {"id": self.id, "count": len(records), "fields": _layout(records)}
        return FORMAT.pack(header, b"".join(values.tobytes() for _, values in columns(records)))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        header, body = FORMAT.unpack(data)
        if header.get("id") not in games.IDS:
            raise FORMAT.error(f"is of {brief(header.get('id'))}, an id that this release does not have")
        game = games.load(header["id"])
        try:
            records = _from_columns(game, header, body)
            _check_ranges(game, records)
        except ValueError as problem:
            raise FORMAT.error(f"is damaged: {problem}") from None
        return cls(game, records)

    def __len__(self) -> int:
        return len(self._data) // self._game.rules.dtype.itemsize

    def __getitem__(self, index: Any) -> "State":
        return State(self._game, take(np.frombuffer(self._data, self._game.rules.dtype), np.arange(len(self))[index]))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, State) and (self.id, self._data) == (other.id, other._data)

    def __hash__(self) -> int:
        return self._checksum

    def __repr__(self) -> str:
        return f"<State of {counted(len(self), self.id + ' episode')}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return State.from_bytes, (self.to_bytes(),)


def records_of(state: State | Sequence[State], game: Game) -> np.ndarray:
    """The records in a caller's state, or list of states, if they are whole and of this game."""
    parts: Sequence[Any] = state if isinstance(state, list | tuple) else [state]
    for part in parts:
        if not isinstance(part, State):
            raise TypeError(f"A state must come from get_state() or State.load(), and this is {brief(part)}")
        if part.id != game.id:
            raise ValueError(f"This state is from {part.id}, and cannot be used in {game.id}")
        if zlib.crc32(part._data) != part._checksum:
            raise ValueError("This state is damaged: its checksum does not match")
    return np.frombuffer(b"".join(part._data for part in parts), game.rules.dtype)


def _layout(records: np.ndarray) -> list[list[Any]]:
    return [[name, values.dtype.str, list(values.shape[1:])] for name, values in columns(records)]


def _from_columns(game: Game, header: dict[str, Any], body: bytes) -> np.ndarray:
    count, blank = header.get("count"), np.zeros(1, game.rules.dtype)
    if header.get("fields") != _layout(blank):
        raise ValueError(f"its fields are not those of {game.id}")
    size = sum(values.nbytes for _, values in columns(blank))
    if type(count) is not int or not 0 <= count <= MAX_SLOTS or count * size != len(body):
        raise ValueError("its size does not fit its count of episodes")
    records, at = np.zeros(count, game.rules.dtype), 0
    for _, values in columns(records):
        values[...] = np.frombuffer(body, values.dtype, values.size, at).reshape(values.shape)
        at += values.nbytes
    return records


def _check_ranges(game: Game, records: np.ndarray) -> None:
    """Compiled code checks no index, so nothing out of range may reach it."""
    settings.check_stored(game.settings, records["settings"])
    for name, field in fields_of(game.rules.state).items():
        if isinstance(field, Field) and not within(records[name], field).all():
            raise ValueError(f"its {name} is out of range")
    for name, sound in (game.sanity(records) if game.sanity else {}).items():
        if not sound.all():
            raise ValueError(f"no game could have come to its {name}")
