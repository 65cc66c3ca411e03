"""What the tests of the back ends and of the Python API share."""

import re
import subprocess

import numpy as np
import pytest
from kingdon import Algebra

import graticule
from graticule_backends import pipeline
from graticule_backends.errors import ProgramError
from tests.support import Source

MOTOR = ("e", "e01", "e02", "e03", "e12", "e13", "e23", "e0123")
POINT = ("e032", "e013", "e021")
_PGA = Algebra(3, 0, 1)


def checked(text):
    source = Source(text)
    assert [each.message for each in source.diagnostics() if each.severity == "error"] == []
    return source


def run(source, name, data=None, target="cpu", number=None, **limits):
    options = pipeline.Options(target, number)
    return pipeline.run(source.db, source.declaration(name), options, data, **limits)


def refusal(source, name, data=None, target="cpu", **options):
    with pytest.raises(ProgramError) as caught:
        run(source, name, data, target, **options)
    (diagnostic,) = caught.value.diagnostics
    return diagnostic


def build(source, name, directory, **options):
    options = pipeline.Options(**options)
    return pipeline.build(source.db, source.declaration(name), options, directory)


def library(folder, text, **options):
    (folder / "module.grat").write_text(text, encoding="utf-8")
    return graticule.load(folder / "module.grat", **options)


def packed_instructions(file):
    listing = subprocess.run(["objdump", "-d", file], check=True, capture_output=True, text=True)
    return len(re.findall(r"\tv?(fn?m(add|sub)\d+|mul)p[sd]\s|\tfm(l[as]|ul)\s+v", listing.stdout))


def multivector(blades, array):
    return sum(
        _PGA.blades[blade] * _PGA.scalar(e=array[..., k].astype(float))
        for k, blade in enumerate(blades)
    )


def coefficients(value, blades):
    return np.stack(np.broadcast_arrays(*(getattr(value, blade) for blade in blades)), axis=-1)


def unit_motors(random, *shape):
    turn = random.normal(size=(*shape, 4))
    turn /= np.linalg.norm(turn, axis=-1, keepdims=True)
    shift = 1 + multivector(("e01", "e02", "e03"), random.normal(size=(*shape, 3)))
    return coefficients(shift * multivector(("e", "e12", "e13", "e23"), turn), MOTOR)


def composed(a, b):
    """By kingdon."""
    a, b = np.broadcast_arrays(a, b)
    return coefficients(multivector(MOTOR, a) * multivector(MOTOR, b), MOTOR)


def moved(motors, points):
    """By kingdon."""
    shape = np.broadcast_shapes(motors.shape[:-1], points.shape[:-1])
    m = multivector(MOTOR, np.broadcast_to(motors, (*shape, 8)))
    p = multivector(POINT, np.broadcast_to(points, (*shape, 3))) + _PGA.blades.e123
    return coefficients(m * p * ~m, POINT)
