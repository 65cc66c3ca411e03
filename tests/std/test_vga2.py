"""`std.vga2` against complex numbers and 2×2 matrices."""

import numpy as np

from tests.std.references import along, assert_close, plane_rotation, times, unit


def test_vectors(lib, rng):
    u, v = rng.normal(size=(2, 50, 2))
    assert_close(lib.angle(u, v), np.angle((v @ [1, 1j]) / (u @ [1, 1j])))
    assert_close(lib.project(u, v), along(u, v))
    assert_close(lib.reject(u, v), u - along(u, v))
    assert_close(lib.reflect(u, v), u - 2 * along(u, v))
    assert_close(times(lib.to_matrix(lib.rotor_between(u, v)), unit(u)), unit(v))


def test_matrices(lib):
    angles = np.linspace(-np.pi, np.pi, 17)
    assert_close(lib.to_matrix(lib.rotor(angles)), plane_rotation(angles))
    assert_close(lib.to_matrix(lib.from_matrix(plane_rotation(angles))), plane_rotation(angles))
