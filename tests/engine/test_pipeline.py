"""Rules that are only drafts still do all that Numba's own functions can."""

import gc

import numpy as np
import pytest

from raingym.engine.compiler import rare_rule, rule
from raingym.engine.jit import build
from raingym.engine.jit.frozen_source import FrozenSource


def compiled(function):
    return build.compiled(FrozenSource().freeze(function), (build.array(np.int64),)).entry_point


@rare_rule
def shown(number):
    print("it is", number)
    return number


@rule
def checked(numbers):
    if shown(numbers[0]) > 3:
        raise IndexError("too large")
    return numbers[0]


def twice(numbers):
    return checked(numbers) + shown(numbers[0])


def test_a_rule_can_print_and_raise(capsys):
    kernel = compiled(twice)
    assert kernel(np.array([2], np.int64)) == 4
    assert capsys.readouterr().out == "it is 2\n" * 2
    with pytest.raises(IndexError, match="too large"):
        kernel(np.array([4], np.int64))


@rule
def with_inner_function(numbers):
    def doubled(index):
        return 2 * numbers[index]

    return doubled(0) + doubled(1)


def test_a_rule_can_have_an_inner_function_and_the_collector_is_left_on():
    kernel = compiled(lambda numbers: with_inner_function(numbers))
    assert kernel(np.array([2, 3], np.int64)) == 10
    assert gc.isenabled()
