"""`std.sta` against the three-vector formulas of special relativity."""

import numpy as np
import pytest

from tests.std.references import along, assert_close, dot, unit

C = 299_792_458
COUNT = 50


@pytest.fixture
def v(rng):
    return unit(rng.normal(size=(COUNT, 3))) * rng.uniform(0, 0.99 * C, (COUNT, 1))


def gamma(v):
    return (1 - dot(v, v) / C**2)[:, None] ** -0.5


def test_the_lorentz_transformation(lib, rng, v):
    ct, x = rng.normal(size=(COUNT, 1)), rng.normal(size=(COUNT, 3))
    time = gamma(v) * (ct - dot(v, x)[:, None] / C)
    place = x + (gamma(v) - 1) * along(x, v) - gamma(v) * v * ct / C
    assert_close(lib.seen_from(v, np.hstack([ct, x])), np.hstack([time, place]))


def test_how_fields_transform(lib, rng, v):
    e, b = rng.normal(size=(COUNT, 3)), rng.normal(size=(COUNT, 3)) / C
    electric, magnetic = lib.field_seen_from(v, e, b)
    assert_close(electric, gamma(v) * (e + np.cross(v, b)) - (gamma(v) - 1) * along(e, v))
    expected = gamma(v) * (b - np.cross(v, e) / C**2) - (gamma(v) - 1) * along(b, v)
    assert_close(C * magnetic, C * expected)


def test_the_lorentz_force(lib, rng, v):
    e, b = rng.normal(size=(COUNT, 3)), rng.normal(size=(COUNT, 3)) / C
    found = lib.lorentz_force(2.0, lib.field(e, b), lib.four_velocity(v))
    assert_close(found, 2 * gamma(v) * np.column_stack([dot(e, v) / C, e + np.cross(v, b)]))
