"""`NUMBA_BOUNDSCHECK=1` takes effect whatever is in the compile cache."""

import numba
import numpy as np
import pytest

from raingym.engine.jit.build import INDEX, array, kernel


def element(values, index):
    return values[index]


def test_a_kernel_cached_without_bounds_checks_is_not_loaded_once_they_are_asked_for(tmp_path, monkeypatch):
    monkeypatch.setenv("RAINGYM_CACHE", str(tmp_path))
    arguments, values = (array(np.int64), INDEX), np.arange(8)[:4]  # past its end is still our own memory
    monkeypatch.setattr(numba.config, "BOUNDSCHECK", 0)
    assert kernel(element, *arguments)(values, 5) == 5
    monkeypatch.setattr(numba.config, "BOUNDSCHECK", 1)
    with pytest.raises(IndexError):
        kernel(element, *arguments)(values, 5)
