"""The optimiser of the long recipes. Saved models name this module and its class, so neither may move."""

from collections.abc import Iterable
from typing import Any

import torch

SMALLEST = 32  # rows and columns. Thinner layers learn better under Adam
MOMENTUM = 0.9
ITERATIONS, COEFFICIENTS = 4, (3.4445, -4.775, 2.0315)  # of the Newton-Schulz iteration


class MuonAndAdam(torch.optim.Adam):
    """Muon (Jordan and others, 2024) for the wide layers, and Adam for the rest.

    A wide layer's weights move by about `muon` times the learning rate. torch's own Muon takes no other parameters, and
    always works in bfloat16, which most CPUs lack.
    """

    def __init__(self, parameters: Iterable[torch.Tensor], muon: float, **keywords: Any) -> None:
        super().__init__(parameters, **keywords)
        self.muon = muon

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for weights in group["params"]:
            if weights.grad is not None and weights.ndim > 1 and min(weights.flatten(1).shape) >= SMALLEST:
                state = self.state[weights]
                if not state:  # Adam loads no state that lacks a `step`
                    state.update(step=torch.zeros(()), momentum=torch.zeros_like(weights))
                state["momentum"].lerp_(weights.grad, 1 - MOMENTUM)
                move = orthogonalized(weights.grad.lerp(state["momentum"], MOMENTUM).flatten(1))
                weights.sub_(move.reshape_as(weights), alpha=group["lr"] * self.muon * max(move.shape) ** 0.5)
                weights.grad = None  # so that Adam passes over it
        super().step()


def orthogonalized(matrix: torch.Tensor) -> torch.Tensor:
    """The matrix with all its singular values brought near 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalized(matrix.T).T
    first, third, fifth = COEFFICIENTS
    matrix = matrix / (matrix.norm() + 1e-9)
    for _ in range(ITERATIONS):
        square = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(square, square, square, beta=third, alpha=fifth), matrix, beta=first)
    return matrix
