"""`std.vga3` against vectors, 3×3 matrices and quaternions."""

import numpy as np
import pytest

from tests.std import references as ref
from tests.std.references import along, assert_close, dot, unit


def test_vectors(lib, rng):
    u, v = rng.normal(size=(2, 50, 3))
    assert_close(lib.cross(u, v), np.cross(u, v))
    assert_close(lib.angle(u, v), np.arccos(dot(unit(u), unit(v))))
    assert_close(lib.project(u, v), along(u, v))
    assert_close(lib.reject(u, v), u - along(u, v))
    assert_close(lib.reflect(u, v), u - 2 * along(u, v))


def test_matrices_and_quaternions(lib, rng):
    angles, axes = ref.hard_rotations(rng)
    rotors, matrices = lib.rotor(angles, axes), ref.rotation(angles, axes)
    assert_close(lib.to_matrix(rotors), matrices)
    assert_close(lib.to_matrix(lib.from_matrix(matrices)), matrices)
    assert_close(lib.to_quaternion(rotors), ref.quaternion(angles, axes))
    assert_close(lib.from_quaternion(2 * ref.quaternion(angles, axes)), rotors)


def test_rotor_between_is_the_least_rotation(lib, rng):
    u, v = rng.normal(size=(2, 50, 3))
    expected = ref.rotation(np.arccos(dot(unit(u), unit(v))), np.cross(u, v))
    assert_close(lib.to_matrix(lib.rotor_between(u, v)), expected)


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-14), (np.float32, 3e-6)])
def test_rotor_between_parallel_and_opposite_vectors(lib, rng, dtype, tolerance):
    _, u = ref.hard_rotations(rng)
    nudges = np.array([0, *np.logspace(-18, -1, 18)])[:, None, None] * rng.normal(size=u.shape)
    v = np.array([1, -1, -3, -0.7])[:, None, None, None] * u + nudges
    rotors = lib.rotor_between(u.astype(dtype), v.astype(dtype))
    assert_close(ref.times(lib.to_matrix(rotors), unit(u)), unit(v), tolerance)


def test_interpolate_is_slerp(lib, rng):
    (p, q), t = unit(rng.normal(size=(2, 50, 4))), rng.uniform(-0.5, 1.5, 50)
    found = lib.interpolate(lib.from_quaternion(p), lib.from_quaternion(q), t)
    nearer = q * np.sign(dot(p, q))[:, None]
    arc, t = np.arccos(dot(p, nearer))[:, None], t[:, None]
    expected = (np.sin((1 - t) * arc) * p + np.sin(t * arc) * nearer) / np.sin(arc)
    assert_close(lib.to_quaternion(found), expected)
