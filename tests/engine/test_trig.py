import numpy as np
import pytest

from raingym import authoring as rg
from raingym.engine.jit import build


def waves(angles, out):
    for n in range(len(angles)):
        out[0, n], out[1, n] = rg.sin(angles[n]), rg.cos(angles[n])


def computed(angles):
    out = np.empty((2, len(angles)), np.float32)
    build.kernel(waves, build.array(np.float32), build.array(np.float32, 2))(angles, out)
    return out


@pytest.mark.parametrize(("low", "high"), [(1e-30, 8), (8, 8192), (8192, 1e6), (1e6, 3e38)])
def test_sine_and_cosine_are_within_their_stated_error(low, high):
    angles = (np.geomspace(low, high, 200_000) * np.resize([1, -1], 200_000)).astype(np.float32)
    found, exact = computed(angles), angles.astype(float)
    allowed = 1e-7 if high <= 8192 else np.spacing(abs(angles)) if high <= 1e6 else 2
    assert (abs(found - [np.sin(exact), np.cos(exact)]) <= allowed).all()
    assert (abs(found) <= 1).all()


def test_compiled_code_and_python_give_the_same_bits():
    angles = np.linspace(-20, 20, 201, dtype=np.float32)
    assert computed(angles).tobytes() == np.array([[each(a) for a in angles] for each in (rg.sin, rg.cos)]).tobytes()


def test_an_angle_that_is_not_a_number_has_no_sine():
    assert np.isnan(computed(np.array([np.nan, np.inf], np.float32))).all()
