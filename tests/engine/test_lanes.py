"""Compiled lanes give the same bits as the NumPy bodies that define them."""

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from raingym.engine import lanes, sets
from raingym.engine.compiler import f32
from raingym.engine.lanes import LANES
from raingym.render import pixels

SIZE = 64
# Adding 0.0 turns -0.0 into 0.0: between the two, `lesser` and NumPy's minimum need not choose alike.
numbers = (st.floats(-1024, 1024, width=32) | st.sampled_from([0.0, 1.0, 2.5])).map(lambda number: number + 0.0)
rows = arrays(np.float32, SIZE, elements=numbers)


def arithmetic(a, b, number, count, out):
    for block in lanes.blocks(count):
        x, y = a[block], b[block]
        out[0][block] = x * y + number
        out[1][block] = (number - x) / (abs(y) + 1)
        out[2][block] = lanes.lesser(x, y) - lanes.greater(x, number)
        out[3][block] = lanes.clip(-x, -2, 3)
        out[4][block] = lanes.length(x, y) + lanes.sqrt(abs(number))
        out[5][block] = lanes.where((x < y) | (x >= number), x, 7)
        out[6][block] = lanes.where((x <= y) & (x > number), lanes.spread(number), lanes.indices(block))
        out[7][block] += x
        out[7][block] -= y
        out[7][block] *= number
        out[8][block.start] = lanes.lowest(x)
        out[8][block.start + 1] = any(x > y)
        out[8][block.start + 2] = lanes.total(x)
    out[9][lanes.block_at(3)] = a[lanes.block_at(count // 2)]
    out[9][0] = lanes.clip(number, f32(-1), 1)


def set_of(a, b, out):
    chosen = 0
    for block in lanes.blocks(len(a) - LANES):  # a Python int has no sign bit, so the last block is tested apart
        chosen |= sets.members(a[block] < b[block], block)
    for block in lanes.blocks(len(a)):
        out[block] = lanes.where(sets.among(chosen, block), a[block], b[block])
    return chosen, sets.count_members(chosen), sets.first_member(chosen) if chosen else -1


def set_algebra(a, b, index, out):
    results = (sets.without(a, b), sets.members_after(a, index), sets.only(index), sets.indices_below(index + 1))
    for row, chosen in enumerate(results):
        for n, member in enumerate(sets.each_member(chosen)):
            out[row, n] = member
    return sets.holds(a, index), lanes.between(index, 5, 40)


def top_member(a):
    block = lanes.block_at(SIZE - LANES)
    chosen = sets.members(a[block] > 0, block)
    return sets.count_members(chosen), sets.first_member(chosen), any(sets.among(chosen, block))


def blend(image, at, ink, weights):
    pixels.blend(image, at, ink, weights[lanes.block_at(0)])


def read_block(a, start):
    return lanes.lowest(a[lanes.block_at(start)])


COMPILED = {function: numba.njit(function) for function in (arithmetic, set_of, set_algebra, top_member, blend)}


@given(rows, rows, numbers, st.integers(0, SIZE))
def test_arithmetic_comparisons_and_choices(a, b, number, count):
    got, wanted = np.ones((2, 10, SIZE), np.float32)
    COMPILED[arithmetic](a, b, np.float32(number), count, got)
    arithmetic(a, b, np.float32(number), count, wanted)
    assert got.tobytes() == wanted.tobytes()


@given(rows, rows)
def test_sets_of_indices(a, b):
    got, wanted = np.zeros((2, SIZE), np.float32)
    assert COMPILED[set_of](a, b, got) == set_of(a, b, wanted)
    assert got.tobytes() == wanted.tobytes()


@given(*[st.sets(st.integers(0, SIZE - 1))] * 2, st.sampled_from([0, 4, 5, 40, 41, 62, 63]))
def test_sets_in_a_word_behave_as_pythons_do(a, b, index):
    words, got = (np.uint64(sum(2**n for n in each)).astype(np.int64) for each in (a, b)), np.full((4, SIZE), -1)
    assert COMPILED[set_algebra](*words, index, got) == (index in a, 5 <= index <= 40)
    wanted = (a - b, {n for n in a if n > index}, {index}, range(index + 1))
    assert [row[row >= 0].tolist() for row in got] == [sorted(each) for each in wanted]


def test_index_63_is_a_member_like_any_other():
    a = np.eye(SIZE, dtype=np.float32)[-1]
    assert COMPILED[top_member](a) == top_member(a) == (1, SIZE - 1, True)


@pytest.mark.parametrize("channels", [1, 3])
@given(data=st.data())
def test_blending_pixels(channels, data):
    wanted, ink = data.draw(arrays(np.uint8, 20)), data.draw(arrays(np.uint8, channels))
    ink = ink[np.array(pixels.STRIP_BYTES[channels]) % channels].astype(np.uint16)
    weights = data.draw(arrays(np.float32, LANES, elements=st.floats(0, pixels.OPAQUE, width=32)))
    got, at = wanted.copy(), data.draw(st.integers(0, 5))
    COMPILED[blend](got, at, ink, weights)
    offsets = np.array(pixels.STRIP_BYTES[channels])
    weight = weights.astype(int)[offsets // channels]
    wanted[at + offsets] = (wanted[at + offsets] * (pixels.OPAQUE - weight) + ink * weight) // pixels.OPAQUE
    assert np.array_equal(got, wanted)


def test_bounds_checking_covers_every_lane():
    checked, a = numba.njit(read_block, boundscheck=True), np.arange(10, dtype=np.float32)
    assert checked(a, 2) == 2
    with pytest.raises(IndexError):
        checked(a, 3)
