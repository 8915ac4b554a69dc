"""Raindrop and Flood in plain C, from `tools/c_ports`, as a baseline for speed. No env or agent uses them."""

import ctypes
import functools
import os
import subprocess
import tempfile
import weakref
from pathlib import Path

import gymnasium
import numpy as np

from raingym import games

CHECKOUT = Path(__file__).resolve().parents[3]
PORTS = {"Raindrop-v0": "raindrop.c", "Flood-v0": "flood.c"}
BUILDS = ("-O2", "-O3 -march=native -ffast-math")


def in_checkout(*parts: str) -> Path:
    """A file that is in raingym's source, and not in its wheel."""
    if not (path := CHECKOUT.joinpath(*parts)).exists():
        raise FileNotFoundError(f"This needs {'/'.join(parts)}. In the raingym folder, run: pip install -e .")
    return path


@functools.cache
def _library(env_id: str, flags: str) -> ctypes.CDLL:
    compiler, source = os.environ.get("CC", "cc"), in_checkout("tools", "c_ports", PORTS[env_id])
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        part, library = Path(folder, "port.o"), Path(folder, "port.so")
        subprocess.run([compiler, *flags.split(), "-fPIC", "-c", source, "-o", part], check=True)
        # To link with -ffast-math would make the whole process flush subnormal floats.
        subprocess.run([compiler, "-shared", part, "-o", library, "-lm"], check=True)
        c, pointer, whole = ctypes.CDLL(str(library)), ctypes.c_void_p, ctypes.c_int
    c.batch_new.argtypes, c.batch_new.restype = [whole, whole, pointer, pointer, pointer], pointer
    c.batch_reset.argtypes, c.batch_step.argtypes, c.batch_free.argtypes = [pointer, whole], [pointer] * 2, [pointer]
    return c


class Port:
    """A batch in C. Each call returns the same arrays of observations, rewards and endings, and checks nothing."""

    def __init__(self, env_id: str, flags: str, slots: int, frameskip: int) -> None:
        game, self._c = games.load(env_id), _library(env_id, flags)
        self.single_action_space = gymnasium.spaces.Discrete(len(game.actions))
        self._out = np.zeros((slots, len(game.features)), "f4"), np.zeros(slots, "f4"), np.zeros(slots, bool)
        self._batch = self._c.batch_new(slots, frameskip, *(each.ctypes.data for each in self._out))
        weakref.finalize(self, self._c.batch_free, self._batch)

    def reset(self, seed: int) -> tuple[np.ndarray, ...]:
        self._c.batch_reset(self._batch, seed)
        return self._out

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, ...]:
        """`actions` must be contiguous int64."""
        self._c.batch_step(self._batch, actions.ctypes.data)
        return self._out
