"""A trained policy as plain arrays, which runs without torch, and its file format."""

import functools
import itertools
import operator
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from gymnasium import spaces

from raingym.envs.keywords import SPACE_KEYWORDS
from raingym.file_format import Format
from raingym.policies import dense
from raingym.policies.policy import Decision, Masks, Memory, Policy, Training
from raingym.schema import of_type, table

# The body is each layer's weights (inputs x outputs) and then its biases, as little-endian float32. Version 1 has
# no `gates` in its header, and version 2 has neither `layer_norm` nor `needs_masks`.
FORMAT = Format("policy", version=3, max_bytes=2**26)
ACTIVATIONS, HEADS = ("relu", "tanh"), ("argmax", "clip", "tanh")
ABOUT = table({}, {"name": of_type(str), "keywords": of_type(dict)}, unknown_key=None)


@dataclass(frozen=True, eq=False)
class Network:
    """Dense layers, from a batch of observations to a batch of actions.

    An observation gives the same action, bit for bit, on every machine and in a batch of any size.
    """

    layers: list[tuple[np.ndarray, np.ndarray]]
    activation: str
    head: str
    gates: tuple[int | None, ...] = ()  # for each action, the column that is 1 while it is open; None if it always is
    layer_norm: bool = False  # before each activation
    needs_masks: bool = False  # it learned under action masks, so the score of a closed action means nothing
    about: dict[str, Any] = field(default_factory=dict)  # any JSON. A run gives its "name" and env "keywords"

    @property
    def sizes(self) -> list[int]:
        """The number of inputs, and then the width of each layer."""
        return [len(self.layers[0][0]), *(len(biases) for _, biases in self.layers)]

    def __call__(self, observations: np.ndarray, masks: np.ndarray | None = None) -> np.ndarray:
        """The best action for each observation, among those that its row of `masks` leaves open."""
        outputs = self.outputs(observations)
        if self.head != "argmax":
            return np.clip(outputs, -1, 1)
        if masks is None and self.needs_masks:
            raise ValueError("This policy learned under action masks: call it with envs.action_masks() too")
        return (outputs if masks is None else np.where(masks, outputs, -np.inf)).argmax(axis=1)

    def outputs(self, observations: np.ndarray) -> np.ndarray:
        """Each action's score, or a continuous action before it is clipped."""
        given, rows, wanted = np.asarray(observations, np.float32), len(observations), len(self.layers[0][0])
        if given.size != rows * wanted:
            raise ValueError(f"This policy takes rows of {wanted} numbers, not a batch of shape {given.shape}")
        values = inputs = given.reshape(rows, wanted)
        for index, (layer, width) in enumerate(zip(self._padded_layers, self.sizes[1:], strict=True)):
            out = np.empty((rows, layer.shape[1]), np.float32)
            dense.multiply(values, layer[:-1], layer[-1], out)
            is_hidden = index < len(self.layers) - 1
            if is_hidden and self.layer_norm:
                dense.layer_norm(out, width, np.empty(rows, np.float32))
            if (self.activation if is_hidden else self.head) == "tanh":
                dense.tanh(out)
            elif is_hidden:
                dense.relu(out, out)
            values = out[:, :width]
        return self._gated(out, inputs) if self.gates else values

    def as_policy(self) -> Policy:
        keywords, (inputs, *_, outputs) = self.about.get("keywords", {}), self.sizes
        return Policy(
            self._decide,
            name=self.about.get("name", ""),
            stateless=True,
            env_keywords={name: keywords[name] for name in SPACE_KEYWORDS if name in keywords},
            observation_space=spaces.Box(-1, 1, (inputs,)) if keywords.get("obs_type", "vector") == "vector" else None,
            action_space=spaces.Discrete(outputs) if self.head == "argmax" else spaces.Box(-1, 1, (outputs,)),
            training=Training(keywords),
        )

    def _decide(self, observations: np.ndarray, memory: Memory, starting: np.ndarray, masks: Masks) -> Decision:
        return self(observations, masks() if self.needs_masks else None), None

    @functools.cached_property
    def _padded_layers(self) -> list[np.ndarray]:
        """Each layer's weights, with its biases as one more row."""
        padded = [dense.matrix(inputs + 1, outputs) for inputs, outputs in itertools.pairwise(self.sizes)]
        for rows, (weights, biases) in zip(padded, self.layers, strict=True):
            rows[:-1, : len(biases)], rows[-1, : len(biases)] = weights, biases
        return padded

    def _gated(self, padded: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        """As `RelativeScores` under its masks: the actions that are always open count as one beside each other one."""
        usual = np.array([gate is None for gate in self.gates])
        scores = padded[:, : len(usual)].copy()
        padded[:, np.flatnonzero(~usual)] = dense.CLOSED
        best = padded[:, : len(usual)].max(axis=1, keepdims=True)
        dense.softmax(padded, len(usual), padded)
        log_sum = best - dense.log(padded[:, : len(usual)].max(axis=1, keepdims=True))
        is_open = usual | (inputs[:, [gate or 0 for gate in self.gates]] > 0)
        return np.where(is_open, scores - usual * log_sum, -np.inf)

    def to_bytes(self) -> bytes:
        names = ("sizes", "activation", "head", "gates", "layer_norm", "needs_masks", "about")
        body = b"".join(array.astype("<f4").tobytes() for layer in self.layers for array in layer)
        return FORMAT.pack({name: getattr(self, name) for name in names}, body)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """The network in a file of any version, or FormatError."""
        header, body = FORMAT.unpack(data)
        try:
            values, layers = np.frombuffer(body, "<f4").astype(np.float32), []
            if min(header["sizes"]) < 1:
                raise ValueError
            for inputs, outputs in itertools.pairwise(header["sizes"]):
                layer, values = np.split(values, [(inputs + 1) * outputs])
                rows = layer.reshape(inputs + 1, outputs)
                layers.append((rows[:-1], rows[-1]))
            if len(values) or not layers or header["activation"] not in ACTIVATIONS or header["head"] not in HEADS:
                raise ValueError
            gates = tuple(gate if gate is None else operator.index(gate) for gate in header.get("gates", ()))
            columns = {None, *range(header["sizes"][0])}
            if gates and (len(gates) != header["sizes"][-1] or None not in gates or not columns.issuperset(gates)):
                raise ValueError
            flags = bool(header.get("layer_norm")), bool(header.get("needs_masks"))
            return cls(layers, header["activation"], header["head"], gates, *flags, ABOUT("about", header["about"]))
        except (KeyError, TypeError, ValueError):
            raise FORMAT.error("is damaged: its arrays do not fit its header") from None
