import platform
import re

import pytest

from raingym import games
from raingym.engine.jit import build
from raingym.engine.jit.frozen_source import FrozenSource
from raingym.engine.lanes import block_at, lowest
from raingym.games.boomshine.physics import move_bubbles, squared_distances
from raingym.games.flood.puddles import first_touch
from raingym.games.raindrop.rules import fall


def drops(games):
    return fall(games[0], block_at(0))


def puddles(games):
    return first_touch(games[0], games[0].x, games[0].y, games[0].vx, games[0].vy)


def bubbles(games):
    move_bubbles(games[0])
    return lowest(squared_distances(games[0], block_at(0), games[0].x[9], games[0].y[9], 9))


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="it reads x86 assembly")
@pytest.mark.parametrize(("env_id", "loop"), [("Raindrop-v0", drops), ("Flood-v0", puddles), ("Boomshine-v0", bubbles)])
def test_the_loops_over_objects_use_vector_instructions(env_id, loop):
    arguments = (build.array(games.load(env_id).rules.dtype),)
    assembly = build.compiled(FrozenSource().freeze(loop), arguments).library.get_asm_str()
    assert {"add", "mul"} <= set(re.findall(r"\bv?(add|mul)ps\b", assembly))
