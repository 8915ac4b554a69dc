"""The network that `fast-ppo` and `pqn` train: dense ReLU layers, and their backward pass."""

import itertools
from collections.abc import Sequence

import numpy as np

from raingym.engine.compiler import f32
from raingym.engine.jit.build import INDEX
from raingym.engine.lanes import blocks, indices, span, spread, total, where
from raingym.policies import dense
from raingym.policies.dense import MATRIX, VECTOR, compiled, matrix, multiply

LAST_GAIN = 0.05  # the last layer starts small, so that an untrained policy tries every action


class Mlp:
    """Each layer is a padded matrix of weights (inputs x outputs), with its biases as one more row.

    It has room for a batch of `rows` observations, which every call uses again.
    """

    def __init__(self, sizes: Sequence[int], layer_norm: bool, rows: int, random: np.random.Generator) -> None:
        self.sizes, self.layer_norm = list(sizes), layer_norm
        self.layers = [matrix(inputs + 1, outputs) for inputs, outputs in itertools.pairwise(sizes)]
        for layer, (inputs, outputs) in zip(self.layers, itertools.pairwise(sizes), strict=True):
            bound = np.sqrt(6 / inputs) * (LAST_GAIN if layer is self.layers[-1] else 1)  # He's, for ReLUs
            layer[:-1, :outputs] = (2 * random.random((inputs, outputs)) - 1) * bound
        self.gradients = [matrix(*layer.shape) for layer in self.layers]
        self._parts = [(layer[:-1], layer[-1]) for layer in self.layers]
        self._outputs = [matrix(rows, width) for width in sizes[1:]]
        self._errors = [matrix(rows, width) for width in sizes[1:-1]]
        self._transposed = [matrix(outputs, inputs) for inputs, outputs in itertools.pairwise(sizes[1:])]
        self._normalised = [matrix(rows * layer_norm, width) for width in sizes[1:-1]]
        self._scales = np.zeros((len(sizes) - 2, rows), np.float32)
        self._ones, self._zeros = np.ones((1, rows), np.float32), matrix(1, max(sizes[1:]))[0]
        self._inputs: list[np.ndarray] = []  # of each layer, in the last forward pass

    def forward(self, observations: np.ndarray) -> np.ndarray:
        """The last layer's outputs, as a padded matrix that the next call overwrites."""
        rows, self._inputs = len(observations), [observations]
        for index, (weights, biases) in enumerate(self._parts[:-1]):
            hidden, width = self._outputs[index][:rows], self.sizes[index + 1]
            sums = self._normalised[index][:rows] if self.layer_norm else hidden
            multiply(self._inputs[-1], weights, biases, sums)
            if self.layer_norm:
                dense.layer_norm(sums, width, self._scales[index])
            dense.relu(sums, hidden)
            self._inputs.append(hidden[:, :width])
        outputs = self._outputs[-1][:rows]
        multiply(self._inputs[-1], *self._parts[-1], outputs)
        return outputs

    def backward(self, errors: np.ndarray) -> None:
        """Set `gradients`, from a loss's gradient at the outputs of the last forward pass. Its padding must be 0."""
        rows = len(errors)
        for index in reversed(range(len(self.layers))):
            multiply(self._inputs[index].T, errors, self._zeros, self.gradients[index][:-1])
            multiply(self._ones[:, :rows], errors, self._zeros, self.gradients[index][-1:])
            if index:
                below, (inputs, outputs) = index - 1, self.sizes[index : index + 2]
                earlier = self._errors[below][:rows]
                self._transposed[below][:, :inputs] = self.layers[index][:-1, :outputs].T
                multiply(errors[:, :outputs], self._transposed[below], self._zeros, earlier)
                _through_relu(earlier, self._outputs[below])
                if self.layer_norm:
                    _through_layer_norm(earlier, self._normalised[below], inputs, self._scales[below])
                errors = earlier

    def arrays(self, dropped: int) -> list[tuple[np.ndarray, np.ndarray]]:
        """A copy of each layer's weights and biases, less the last `dropped` outputs."""
        widths = zip(self.layers, [*self.sizes[1:-1], self.sizes[-1] - dropped], strict=True)
        return [(layer[:-1, :width].copy(), layer[-1, :width].copy()) for layer, width in widths]


@compiled(MATRIX, MATRIX)
def _through_relu(errors: np.ndarray, outputs: np.ndarray) -> None:
    for index in span(0, len(errors)):
        row, output = errors[index], outputs[index]
        for block in blocks(len(row)):
            row[block] = where(output[block] > 0, row[block], 0)


@compiled(MATRIX, MATRIX, INDEX, VECTOR)
def _through_layer_norm(errors: np.ndarray, normalised: np.ndarray, width: int, scales: np.ndarray) -> None:
    """The part of an error that would only shift a row, or stretch it, has no effect on the loss."""
    for index in span(0, len(errors)):
        row, output, shifts, stretches = errors[index], normalised[index], spread(0), spread(0)
        for block in blocks(width):
            shifts += row[block]
            stretches += row[block] * output[block]
        shift, stretch = total(shifts) / f32(width), total(stretches) / f32(width)
        for block in blocks(width):
            row[block] = where(
                indices(block) < width, scales[index] * (row[block] - shift - stretch * output[block]), 0
            )
