"""Adam (Kingma and Ba, 2015) and Muon (Jordan and others, 2024), on an `Mlp`'s padded layers."""

import numpy as np

from raingym.engine.compiler import f32
from raingym.engine.lanes import blocks, greater, span, spread, sqrt, total, where
from raingym.policies.dense import MATRIX, NUMBER, VECTOR, compiled, matrix, multiply
from raingym_agents.training.learners.mlp import Mlp

MOMENTUM, SQUARES_MOMENTUM, EPSILON = 0.9, 0.99, 1e-8
ITERATIONS, COEFFICIENTS = 4, (3.4445, -4.775, 2.0315)  # of the Newton-Schulz iteration
TINY = 1e-15  # a smaller moment counts as 0, since it would decay to a subnormal float, and those are slow


class Optimiser:
    """Muon moves the hidden layers' weights, unless its rate is 0. Adam moves everything else."""

    def __init__(self, network: Mlp, learning_rate: float, muon_rate: float) -> None:
        self.learning_rate, self.muon_rate = learning_rate, muon_rate
        self.means = [matrix(*layer.shape) for layer in network.layers]
        self.squares = [matrix(*layer.shape) for layer in network.layers]
        self.decays = np.ones(2)  # how much of each moment is still its first value, 0
        self._by_adam: list[list[np.ndarray]] = []
        self._by_muon: list[_Muon] = []
        for arrays in zip(network.layers, network.gradients, self.means, self.squares, strict=True):
            if muon_rate and arrays[0] is not network.layers[-1]:
                self._by_muon.append(_Muon(*(each[:-1] for each in arrays[:3])))
                self._by_adam.append([each[-1] for each in arrays])
            else:
                self._by_adam.append([each.ravel() for each in arrays])

    def step(self, share: float) -> None:
        """Move against the network's gradients, at this share of the rates. It overwrites the gradients."""
        self.decays *= MOMENTUM, SQUARES_MOMENTUM
        first, second = (1 - self.decays).tolist()
        for arrays in self._by_adam:
            _adam(*arrays, share * self.learning_rate / first, 1 / second)
        for muon in self._by_muon:
            muon.step(share * self.muon_rate)


class _Muon:
    """Momentum for one matrix of weights, whose every step has singular values near 1."""

    def __init__(self, weights: np.ndarray, gradient: np.ndarray, momentum: np.ndarray) -> None:
        self._weights, self._gradient, self._momentum = weights, gradient, momentum
        width = weights.shape[1]
        self._spare, self._square, self._factor = matrix(*weights.shape), matrix(width, width), matrix(width, width)
        self._zeros = matrix(1, width)[0]

    def step(self, rate: float) -> None:
        move, spare, square, factor = self._gradient, self._spare, self._square, self._factor
        _look_ahead(move.ravel(), self._momentum.ravel())
        for _ in range(ITERATIONS):
            multiply(move.T, move, self._zeros, square)
            multiply(square, square, self._zeros, factor)
            _newton_schulz_factor(square, factor)
            multiply(move, factor, self._zeros, spare)
            move, spare = spare, move
        move *= rate
        self._weights -= move


@compiled(VECTOR, VECTOR, VECTOR, VECTOR, NUMBER, NUMBER)
def _adam(
    weights: np.ndarray, gradient: np.ndarray, mean: np.ndarray, square: np.ndarray, rate: float, correction: float
) -> None:
    for block in blocks(len(weights)):
        slope = gradient[block]
        moved = MOMENTUM * mean[block] + (1 - MOMENTUM) * slope
        mean[block] = where(abs(moved) < TINY, 0, moved)
        square[block] = greater(TINY * TINY, SQUARES_MOMENTUM * square[block] + (1 - SQUARES_MOMENTUM) * slope * slope)
        weights[block] -= rate * mean[block] / (sqrt(correction * square[block]) + EPSILON)


@compiled(VECTOR, VECTOR)
def _look_ahead(gradient: np.ndarray, momentum: np.ndarray) -> None:
    """Add the gradient to the momentum, and then replace it with Nesterov's direction, scaled to a norm of 1."""
    squares = spread(0)
    for block in blocks(len(gradient)):
        moved = MOMENTUM * momentum[block] + gradient[block]
        momentum[block] = where(abs(moved) < TINY, 0, moved)
        gradient[block] += MOMENTUM * momentum[block]
        squares += gradient[block] * gradient[block]
    norm = sqrt(total(squares)) + f32(TINY)
    for block in blocks(len(gradient)):
        gradient[block] = gradient[block] / norm


@compiled(MATRIX, MATRIX)
def _newton_schulz_factor(square: np.ndarray, fourth_power: np.ndarray) -> None:
    """Replace the `fourth_power` with `a + b * square + c * fourth_power`."""
    a, b, c = COEFFICIENTS
    for index in span(0, len(square)):
        row = fourth_power[index]
        for block in blocks(len(row)):
            row[block] = b * square[index][block] + c * row[block]
        row[index] += f32(a)
