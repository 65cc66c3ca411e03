"""Points are put on known spheres, which must then be found."""

import numpy as np
import pytest

import graticule
from tests.std.references import assert_close, unit
from tests.support import EXAMPLES

TETRAHEDRON = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]])


@pytest.fixture(scope="module")
def circumsphere():
    return graticule.load(EXAMPLES / "sphere.grat").circumsphere


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-12), (np.float32, 1e-4)])
def test_spheres_far_from_the_origin(circumsphere, dtype, tolerance):
    rng = np.random.default_rng(5)
    centre, radius = 100 * rng.normal(size=(200, 3)), rng.uniform(0.5, 2, 200)
    outwards = unit(TETRAHEDRON + rng.uniform(-0.7, 0.7, (200, 4, 3)))
    present, ball = circumsphere((centre[:, None] + radius[:, None, None] * outwards).astype(dtype))
    assert present.all()
    assert_close(ball["centre"], centre, tolerance)
    assert_close(ball["radius"], radius, tolerance)


def test_points_in_any_plane_have_none(circumsphere):
    rng = np.random.default_rng(6)
    corners = rng.normal(size=(200, 4, 2)) @ rng.normal(size=(200, 2, 3)) + rng.normal(size=3)
    present, _ = circumsphere(corners)
    assert not present.any()
