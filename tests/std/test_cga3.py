"""`std.cga3` against vectors and linear equations."""

import numpy as np

from tests.std import references as ref
from tests.std.references import assert_close, dot, length, unit

COUNT = 50


def sphere(centre, radius=0):
    """Stored as e1, e2, e3 and ei."""
    return np.concatenate([centre, (dot(centre, centre) - radius**2)[..., None] / 2], axis=-1)


def vector(stored):
    return np.insert(stored, 3, 1, axis=-1)


def test_points_and_spheres(lib, rng):
    centre, radius = rng.normal(size=(COUNT, 3)), rng.uniform(1, 3, COUNT)
    ball = sphere(centre, radius)
    assert_close(lib.point(*centre.T), sphere(centre))
    assert_close(lib.sphere(sphere(centre), radius), ball)
    assert_close(lib.radius(ball), radius)
    on_it = centre + radius[:, None] * unit(rng.normal(size=(4, COUNT, 3)))
    assert_close(lib.sphere_through(*sphere(on_it)), ball, 1e-9)
    p = rng.normal(size=(COUNT, 3))
    assert_close(lib.distance(sphere(p), sphere(centre)), length(p - centre))
    inverse = centre + (p - centre) * (radius**2 / dot(p - centre, p - centre))[:, None]
    assert_close(lib.reflect_point(sphere(p), vector(ball)), sphere(inverse))


def test_the_circle_and_plane_through_three_points(lib, rng):
    a, b, c = corners = rng.normal(size=(3, COUNT, 3))
    normal = unit(np.cross(b - a, c - a))
    sides = np.stack([dot(b - a, b + a) / 2, dot(c - a, c + a) / 2, dot(normal, a)], -1)
    centre = np.linalg.solve(np.stack([b - a, c - a, normal], 1), sides[..., None])[..., 0]
    assert_close(lib.circumcircle(*sphere(corners)), sphere(centre, length(a - centre)), 1e-9)
    assert_close(lib.plane_through(*sphere(corners)), np.column_stack([normal, dot(normal, a)]))


def test_trilateration(lib, rng):
    p, a, b, c = rng.normal(size=(4, COUNT, 3))
    image = p - 2 * ref.along(p - a, np.cross(b - a, c - a))
    found = lib.crossings(*(sphere(beacon, length(p - beacon)) for beacon in (a, b, c)))
    first, second = found[..., 0, :], found[..., 1, :]
    swapped = (length(first - p) > length(second - p))[:, None]
    assert_close(np.where(swapped, second, first), p, 1e-9)
    assert_close(np.where(swapped, first, second), image, 1e-9)


def test_motors(lib, rng):
    (p, axis), angle = rng.normal(size=(2, COUNT, 3)), rng.uniform(-7, 7, COUNT)
    turned = ref.times(ref.rotation(angle, axis), p)
    assert_close(lib.moved(lib.rotor(angle, axis), sphere(p)), sphere(turned))
    assert_close(lib.moved(lib.translator(*axis.T), sphere(p)), sphere(p + axis))
