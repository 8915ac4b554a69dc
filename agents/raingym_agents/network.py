"""A trained policy as plain arrays, which runs without torch, and its file format."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from raingym.container import Format

# The body is each layer's weights (inputs x outputs) and then its biases, as little-endian float32.
FORMAT = Format("policy", version=1, max_bytes=2**26)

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

    def __call__(self, observations: np.ndarray) -> np.ndarray:
        return _HEADS[self.head](self.outputs(observations))

    def outputs(self, observations: np.ndarray) -> np.ndarray:
        values = np.asarray(observations, np.float32).reshape(len(observations), len(self.layers[0][0]))
        for weights, biases in self.layers[:-1]:
            values = _ACTIVATIONS[self.activation](values @ weights + biases)
        weights, biases = self.layers[-1]
        return values @ weights + biases

    def to_bytes(self, about: dict[str, Any]) -> bytes:
        sizes = [len(self.layers[0][0]), *(len(biases) for _, biases in self.layers)]
        header = {"sizes": sizes, "activation": self.activation, "head": self.head, "about": about}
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
            return cls(layers, header["activation"], header["head"]), header["about"]
        except (KeyError, TypeError, ValueError):
            raise FORMAT.error("is damaged: its arrays do not fit its header") from None
