"""Textbook geometry in NumPy, and the command line, for the tests of the library and examples."""

import json

import numpy as np

from graticule.cli import main


def assert_close(found, expected, tolerance=1e-11):
    np.testing.assert_allclose(found, expected, rtol=tolerance, atol=tolerance, equal_nan=False)


def length(v):
    return np.linalg.norm(v, axis=-1)


def unit(v):
    return v / length(v)[..., None]


def dot(a, b):
    return np.sum(a * b, axis=-1)


def along(v, axis):
    """The part of `v` along `axis`."""
    return dot(v, unit(axis))[..., None] * unit(axis)


def rotation(angle, axis):
    """Rodrigues' formula."""
    k = np.cross(np.eye(3), unit(np.asarray(axis, float))[..., None, :])
    angle = np.asarray(angle)[..., None, None]
    return np.eye(3) + np.sin(angle) * k + (1 - np.cos(angle)) * k @ k


def plane_rotation(angle):
    return rotation(angle, [0, 0, 1])[..., :2, :2]


def quaternion(angle, axis):
    half = np.asarray(angle)[..., None] / 2
    return np.concatenate([np.sin(half) * unit(axis), np.cos(half)], axis=-1)


def times(matrix, v):
    return (matrix @ np.asarray(v)[..., None])[..., 0]


def homogeneous(linear, shift):
    size = linear.shape[-1]
    matrix = np.zeros((*linear.shape[:-2], size + 1, size + 1))
    matrix[..., :size, :size], matrix[..., :size, size], matrix[..., size, size] = linear, shift, 1
    return matrix


def about(linear, centre):
    return homogeneous(linear, centre - times(linear, centre))


def transformed(matrix, p):
    size = p.shape[-1]
    return times(matrix[..., :size, :size], p) + matrix[..., :size, size]


def hard_rotations(rng):
    """Angles and axes: any, none, and half turns and their neighbours about special axes too."""
    special = np.indices((3, 3, 3)).reshape(3, -1).T - 1.0
    axes = np.concatenate([special[length(special) > 0], rng.normal(size=(30, 3))])
    angles = [0, 1e-9, np.pi / 2, 2 * np.pi / 3, np.pi - 1e-9, np.pi, *rng.uniform(-7, 7, 8)]
    return np.repeat(angles, len(axes)), np.tile(axes, (len(angles), 1))


def command(capsys, *arguments):
    """The JSON of a command that must find nothing to report."""
    status = main([*map(str, arguments), "--format", "json"])
    report = json.loads(capsys.readouterr().out)
    assert (status, report["diagnostics"]) == (0, [])
    return report
