"""The replay file. Its header is JSON; its body is the starting snapshot, if there is one, and then the actions."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from raingym import games
from raingym.envs.snapshot import State
from raingym.file_format import Format
from raingym.schema import checking, of_type, table, whole

SUFFIX = ".replay"
MAX_STEPS = 2**20  # nearly five hours at one frame a step
FORMAT = Format("replay", version=1, max_bytes=2**24)

_CHOICE, _AXIS = np.dtype("<u2"), np.dtype("<f4")
_HEADER = {
    "id": str,
    "settings": dict,
    "continuous": bool,
    "episode_seed": int,
    "options": dict,
    "snapshot_bytes": int,
    "steps": int,
    "checksum": str,
}
_OPTIONAL = {"player": str, "made_with": dict}  # left out where they are empty
_CHECK_HEADER = table({name: of_type(kind) for name, kind in (_HEADER | _OPTIONAL).items()}, unknown_key=None)
_CHECK_MADE_WITH = {"max_episode_steps": whole(1, 2**63 - 1), "randomize": of_type(dict), "split": of_type(str)}


def pack(fields: Mapping[str, Any]) -> bytes:
    """The file that holds these fields of a `Replay`."""
    actions = fields["actions"].astype(_AXIS if fields["continuous"] else _CHOICE)
    _check_length(len(actions))
    snapshot = b"" if fields["snapshot"] is None else fields["snapshot"].to_bytes()
    known = {**fields, "snapshot_bytes": len(snapshot), "steps": len(actions)}
    optional = {name: fields[name] for name in _OPTIONAL if fields[name]}
    return FORMAT.pack({name: known[name] for name in _HEADER} | optional, snapshot + actions.tobytes())


def unpack(data: bytes) -> dict[str, Any]:
    """The fields of a `Replay`, each of the right type and shape. Only playing it tells whether they are right."""
    header, body = FORMAT.unpack(data)
    with checking("The replay"):
        header = _CHECK_HEADER("its header", {name: kind() for name, kind in _OPTIONAL.items()} | header)
        given = header["made_with"]
        made_with = {name: check(name, given[name]) for name, check in _CHECK_MADE_WITH.items() if name in given}
    if header["id"] not in games.ids():
        raise FORMAT.error(f"is of {games.unregistered(header['id'])}")
    game, fields = games.load(header["id"]), {name: header[name] for name in (*_HEADER, "player")}
    steps, split = fields.pop("steps"), fields.pop("snapshot_bytes")
    _check_length(steps)
    stored, kept, shape = (_AXIS, np.float32, [len(game.axes)]) if fields["continuous"] else (_CHOICE, np.int64, [])
    if min(steps, split) < 0 or split + steps * math.prod(shape) * stored.itemsize != len(body):
        raise FORMAT.error("is damaged: its size does not fit its count of steps")
    return fields | {
        "settings": {name: each.value_when_absent for name, each in game.settings.items()} | fields["settings"],
        "actions": np.frombuffer(body[split:], stored).astype(kept).reshape(steps, *shape),
        "snapshot": State.from_bytes(body[:split]) if split else None,
        "made_with": made_with,
    }


def _check_length(steps: int) -> None:
    if steps > MAX_STEPS:
        raise FORMAT.error(f"is too large: it has {steps:,} steps, and the limit is {MAX_STEPS:,}")
