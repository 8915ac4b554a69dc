"""A trained policy as plain arrays, which runs without torch, and its file format."""

import itertools
import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from raingym.file_format import Format

# The body is each layer's weights (inputs x outputs) and then its biases, as little-endian float32. Version 1 has
# no `gates` in its header.
FORMAT = Format("policy", version=2, max_bytes=2**26)

_ACTIVATIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {"relu": lambda x: np.maximum(x, 0), "tanh": np.tanh}
_HEADS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "argmax": lambda x: x.argmax(axis=1),
    "clip": lambda x: np.clip(x, -1, 1),
    "tanh": np.tanh,
}


@dataclass(frozen=True, eq=False)
class Network:
    """Dense layers, from a batch of observations to a batch of actions."""

    layers: list[tuple[np.ndarray, np.ndarray]]
    activation: str
    head: str
    gates: tuple[int | None, ...] = ()  # for each action, the column that is 1 while it is open; None if it always is

    def __call__(self, observations: np.ndarray) -> np.ndarray:
        return _HEADS[self.head](self.outputs(observations))

    def outputs(self, observations: np.ndarray) -> np.ndarray:
        values = inputs = np.asarray(observations, np.float32).reshape(len(observations), len(self.layers[0][0]))
        for weights, biases in self.layers[:-1]:
            values = _ACTIVATIONS[self.activation](values @ weights + biases)
        weights, biases = self.layers[-1]
        scores = values @ weights + biases
        return self._gated(scores, inputs) if self.gates else scores

    def _gated(self, scores: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        """As `RelativeScores` under its masks: the actions that are always open count as one beside each other one."""
        usual = np.array([gate is None for gate in self.gates])
        is_open = usual | (inputs[:, [gate or 0 for gate in self.gates]] > 0)
        relative = scores - usual * np.logaddexp.reduce(scores[:, usual], axis=1, keepdims=True)
        return np.where(is_open, relative, -np.inf)

    def to_bytes(self, about: dict[str, Any]) -> bytes:
        sizes = [len(self.layers[0][0]), *(len(biases) for _, biases in self.layers)]
        header = {"sizes": sizes, "activation": self.activation, "head": self.head, "gates": self.gates, "about": about}
        return FORMAT.pack(header, b"".join(array.astype("<f4").tobytes() for layer in self.layers for array in layer))

    @classmethod
    def from_bytes(cls, data: bytes) -> tuple[Self, dict[str, Any]]:
        """The network, and what its file says about it."""
        header, body = FORMAT.unpack(data)
        try:
            values, layers = np.frombuffer(body, "<f4").astype(np.float32), []
            for inputs, outputs in itertools.pairwise(header["sizes"]):
                layer, values = np.split(values, [(inputs + 1) * outputs])
                rows = layer.reshape(inputs + 1, outputs)
                layers.append((rows[:-1], rows[-1]))
            if len(values) or not layers or header["activation"] not in _ACTIVATIONS or header["head"] not in _HEADS:
                raise ValueError
            gates = tuple(gate if gate is None else operator.index(gate) for gate in header.get("gates", ()))
            columns = {None, *range(header["sizes"][0])}
            if gates and (len(gates) != header["sizes"][-1] or None not in gates or not columns.issuperset(gates)):
                raise ValueError
            return cls(layers, header["activation"], header["head"], gates), header["about"]
        except (KeyError, TypeError, ValueError):
            raise FORMAT.error("is damaged: its arrays do not fit its header") from None
