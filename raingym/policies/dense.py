"""The arithmetic of dense layers, compiled, with the same bits on every machine and for any size of batch.

BLAS orders its sums by the CPU and by the matrices' shapes, and each system has its own `exp`. Here every sum has a
fixed order, and nothing but `+ - * /` and `sqrt` is used. It also keeps to one core, which BLAS does not.

A matrix is float32, with a row for each observation. Those that come from `matrix` are *padded*: their columns are a
multiple of `TILE`, so that a kernel can work on whole blocks. The kernels check neither types nor indices.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from raingym.engine.compiler import f32, rule, unsigned
from raingym.engine.jit.build import INDEX, array, kernel
from raingym.engine.lanes import (
    LANES,
    Lanes,
    block_at,
    blocks,
    clip,
    greater,
    indices,
    lowest,
    span,
    spread,
    sqrt,
    total,
    where,
)

TILE = 2 * LANES  # columns of a product that are summed at once, in each of four rows
DEPTH = 64  # terms of a sum that are added in one pass, so that they stay in the processor's nearest cache
CLOSED = f32(-1e30)  # the score of a masked action
VECTOR, MATRIX = array(np.float32), array(np.float32, 2)
STRIDED, NUMBER = array(np.float32, 2, layout="A"), MATRIX.dtype


def compiled(*arguments: Any) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Make a function a kernel with these types of argument. It is compiled, or loaded, when it is first called."""

    def decorate(function: Callable[..., None]) -> Callable[..., None]:
        load = functools.cache(lambda: kernel(function, *arguments))
        return functools.wraps(function)(lambda *values: load()(*values))

    return decorate


def matrix(rows: int, columns: int) -> np.ndarray:
    """A padded matrix of zeros. Each row starts a cache line, so that no block lies across two."""
    columns += -columns % TILE
    memory = np.zeros(rows * columns + TILE, np.float32)
    start = -memory.ctypes.data // memory.itemsize % TILE
    return memory[start : start + rows * columns].reshape(rows, columns)


@compiled(STRIDED, MATRIX, VECTOR, MATRIX)
def multiply(left: np.ndarray, right: np.ndarray, biases: np.ndarray, out: np.ndarray) -> None:
    """`out = biases + left @ right`, summed from the first term to the last. All but `left` are padded."""
    rows, terms = left.shape
    depth = DEPTH if left.strides[1] == left.itemsize else DEPTH // 2  # a transpose has a cache line for each term
    for first in range(0, terms, depth):
        for top in range(0, rows, 4):
            a, b, c, d = _four_rows(top, rows)
            for column in range(0, out.shape[1], TILE):
                sum_a = sum_b = sum_c = sum_d = _tile(biases, column)
                if first:
                    sum_a, sum_b = _tile(out[a], column), _tile(out[b], column)
                    sum_c, sum_d = _tile(out[c], column), _tile(out[d], column)
                for term in span(first, min(first + depth, terms)):
                    factors = _tile(right[term], column)
                    sum_a, sum_b = _plus(sum_a, left[a, term], factors), _plus(sum_b, left[b, term], factors)
                    sum_c, sum_d = _plus(sum_c, left[c, term], factors), _plus(sum_d, left[d, term], factors)
                _put(out[a], column, sum_a)
                _put(out[b], column, sum_b)
                _put(out[c], column, sum_c)
                _put(out[d], column, sum_d)


@rule
def _four_rows(top: int, rows: int) -> tuple[int, int, int, int]:
    """Past the end of the matrix, its last row is worked out again."""
    last = rows - 1
    return unsigned(top), unsigned(min(top + 1, last)), unsigned(min(top + 2, last)), unsigned(min(top + 3, last))


@rule
def _tile(row: np.ndarray, column: int) -> tuple[Lanes, Lanes]:
    return row[block_at(column)], row[block_at(column + LANES)]


@rule
def _put(row: np.ndarray, column: int, tile: tuple[Lanes, Lanes]) -> None:
    row[block_at(column)], row[block_at(column + LANES)] = tile


@rule
def _plus(tile: tuple[Lanes, Lanes], scale: float, factors: tuple[Lanes, Lanes]) -> tuple[Lanes, Lanes]:
    return tile[0] + scale * factors[0], tile[1] + scale * factors[1]


@compiled(MATRIX, INDEX, VECTOR)
def layer_norm(values: np.ndarray, width: int, scales: np.ndarray) -> None:
    """Give the first `width` values of each row a mean of 0 and a variance of 1. `scales` gets each row's factor."""
    for index in span(0, len(values)):
        row, sums, squares = values[index], spread(0), spread(0)
        for block in blocks(width):
            sums += row[block]
        mean = total(sums) / f32(width)
        for block in blocks(width):
            row[block] = where(indices(block) < width, row[block] - mean, 0)
            squares += row[block] * row[block]
        scales[index] = scale = f32(1) / sqrt(total(squares) / f32(width) + f32(1e-6))
        for block in blocks(width):
            row[block] *= scale


@compiled(MATRIX, INDEX, MATRIX)
def softmax(scores: np.ndarray, count: int, out: np.ndarray) -> None:
    """Probabilities from the first `count` scores of each row. The rest of the last block of `out` gets zeros."""
    for index in span(0, len(scores)):
        row, odds, highest, sums = scores[index], out[index], spread(CLOSED), spread(0)
        for block in blocks(count):
            highest = greater(highest, where(indices(block) < count, row[block], CLOSED))
        best = -lowest(-highest)
        for block in blocks(count):
            odds[block] = where(indices(block) < count, _exp(row[block] - best), 0)
            sums += odds[block]
        scale = f32(1) / total(sums)
        for block in blocks(count):
            odds[block] *= scale


@compiled(MATRIX, MATRIX)
def relu(values: np.ndarray, out: np.ndarray) -> None:
    """The positive part of a padded matrix, several times quicker than `np.maximum`."""
    for index in span(0, len(values)):
        row, positive = values[index], out[index]
        for block in blocks(len(row)):
            positive[block] = greater(0, row[block])  # in this order, a NaN is passed on


@compiled(MATRIX)
def tanh(values: np.ndarray) -> None:
    """The hyperbolic tangent of a padded matrix, in place."""
    for index in span(0, len(values)):
        row = values[index]
        for block in blocks(len(row)):
            falling = _exp(-2 * abs(row[block]))
            row[block] = where(row[block] < 0, falling - 1, 1 - falling) / (1 + falling)


@rule
def _exp(x: Lanes) -> Lanes:
    """For x <= 0: the series for exp(x / 16), squared four times. It is 0 below -20, since tiny floats are slow."""
    y = clip(x, -20, 0) * (1 / 16)
    square = y * y
    tail = (1 / 24 + y * (1 / 120)) + square * (1 / 720 + y * (1 / 5040))
    power = 1 + (y + square * ((1 / 2 + y * (1 / 6)) + square * tail))
    for _ in range(4):
        power *= power
    return where(x < -20, 0, power)


def log(values: np.ndarray) -> np.ndarray:
    """The logarithm of values from 0.001 to 1,000: a series for the logarithm of their 64th root."""
    root = values.astype(np.float64)
    for _ in range(6):
        root = np.sqrt(root)
    ratio = (root - 1) / (root + 1)
    return (128 * ratio * (1 + ratio * ratio * (1 / 3 + ratio * ratio / 5))).astype(np.float32)
