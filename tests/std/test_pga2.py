"""`std.pga2` against vectors and 3×3 matrices."""

import numpy as np
import pytest

from tests.std import references as ref
from tests.std.references import along, assert_close, dot, length, unit

COUNT = 50


@pytest.fixture
def vectors(rng):
    return lambda count: rng.normal(size=(count, COUNT, 2))


def left(v):
    return v[..., ::-1] * [-1, 1]


def line(point, direction):
    return np.concatenate([-dot(point, left(direction))[..., None], left(direction)], axis=-1)


def test_lines(lib, vectors):
    a, b, u, v = vectors(4)
    assert_close(lib.line(a, u), line(a, unit(u)))
    assert_close(lib.line_through(a, b), line(a, unit(b - a)))
    assert_close(lib.between_lines(line(a, unit(u)), line(b, v)), line(b, unit(v)))
    assert_close(lib.between_lines(line(a, unit(u)), line(b, -0.3 * u)), line(b, -unit(u)))


def test_measures(lib, vectors):
    a, b, u, v = vectors(4)
    assert_close(lib.distance(a, b), length(a - b))
    assert_close(lib.distance_to_line(b, line(a, u)), dot(b - a, left(unit(u))))
    assert_close(lib.angle(line(a, u), line(b, v)), np.angle((v @ [1, 1j]) / (u @ [1, 1j])))
    assert_close(lib.direction_angle(u, v), np.angle((v @ [1, 1j]) / (u @ [1, 1j])))
    assert_close(lib.area(a, b, u), np.linalg.det(np.stack([b - a, u - a], 1)) / 2)


def test_polygon_area_is_the_shoelace_formula(lib, rng):
    corners = rng.normal(size=(COUNT, 5, 2))
    expected = dot(left(corners), np.roll(corners, -1, axis=1)).sum(axis=1) / 2
    assert_close(lib.pentagon_area(corners), expected)


def test_projections_and_reflections(lib, vectors):
    p, d, a, u = vectors(4)
    mirror, foot, bounced = line(a, u), a + along(p - a, u), 2 * along(d, u) - d
    assert_close(lib.project_point_on_line(p, mirror), foot)
    assert_close(lib.project_line_on_point(mirror, p), line(p, u))
    assert_close(lib.reflect_point(p, mirror), 2 * foot - p)
    assert_close(lib.reflect_direction(d, mirror), bounced)
    assert_close(lib.reflect_line(line(p, d), mirror), line(2 * foot - p, bounced))


def test_matrices(lib, rng, vectors):
    (centre,), angles = vectors(1), rng.uniform(-3.1, 3.1, COUNT)
    assert_close(lib.to_angle(lib.rotor(angles, centre)), angles)
    angles[:3] = 0, np.pi, -np.pi
    matrices = ref.about(ref.plane_rotation(angles), centre)[:, :2]
    assert_close(lib.to_matrix(lib.rotor(angles, centre)), matrices)
    assert_close(lib.to_matrix(lib.from_matrix(matrices)), matrices)


def test_interpolation_turns_about_one_point(lib, rng, vectors):
    (shift, centre), (first, angles, t) = vectors(2), rng.uniform(-3.1, 3.1, (3, COUNT))
    start = ref.homogeneous(ref.plane_rotation(first), shift)
    end, between = (start @ ref.about(ref.plane_rotation(a), centre) for a in (angles, t * angles))
    found = lib.interpolate(lib.from_matrix(start[:, :2]), lib.from_matrix(end[:, :2]), t)
    assert_close(lib.to_matrix(found), between[:, :2])
