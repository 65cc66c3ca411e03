"""`std.complex` against NumPy's complex numbers."""

import numpy as np
import pytest

from tests.std.references import assert_close


@pytest.fixture
def numbers(rng):
    """Any, and some on the axes."""
    random = rng.normal(size=(2, 50, 2)) @ [1, 1j]
    return np.hstack([random, [[2, -2, 3j, complex(0, -3)], [-1, 0.5, 1j, 2]]])


def stored(z):
    return np.ascontiguousarray(z)[..., None].view(np.float64)


def test_arithmetic(lib, numbers):
    a, b = numbers
    expected = np.stack([a * b, a / b, a**-3, np.exp(a), np.log(a), np.sqrt(a)], axis=-1)
    assert_close(lib.arithmetic(stored(a), stored(b)), stored(expected))
    assert_close(lib.pow(stored(a), stored(b)), stored(a**b))


def test_polar_form(lib, numbers):
    a, _ = numbers
    assert_close(lib.arg(stored(a)), np.angle(a))
    assert_close(lib.polar(abs(a), np.angle(a)), stored(a))


def test_polynomial(lib, numbers):
    z, coefficients = numbers[0], numbers[1, :4]
    expected = np.polynomial.polynomial.polyval(z, coefficients)
    assert_close(lib.cubic(stored(coefficients), stored(z)), stored(expected))
