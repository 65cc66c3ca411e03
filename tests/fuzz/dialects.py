"""Fuzz targets for the dialects of MLIR that are read here."""

import traceback

from xdsl.utils.exceptions import ParseError, VerifyException

from graticule_backends.clifford.dialect import read_module
from graticule_backends.xdna2.reader.device import read_device
from graticule_backends.xdna2.reader.limits import violations
from graticule_backends.xdna2.reader.syntax import ModuleError
from tests.backends.exports.exporting import exported, job_for
from tests.backends.xdna2.test_reader import MODULE
from tests.fuzz.target import Target

_PROGRAMS = (
    "fn f(x: real[mm], t: real[s], xs: [real; 2], i: int) { (x / t, sqrt(xs[i]) ** 3, i < 2) }",
    "use std.vga3; fn f(a: Vector, b: Vector) { ~(a * b) + (a ^ b) - grade(a * b, 0) }",
    "fn f(t: real[degC], x: real[m]?) -> real[K] { var u = t; for i in 0..2 { u = t; } u }",
)


def read(data):
    """Only ParseError or VerifyException, unless xDSL fails before any of our code is reached."""
    try:
        read_module(data.decode(errors="replace"))
    except (ParseError, VerifyException):
        return False
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        if sum("graticule_backends" in each.filename for each in frames) > 1:
            raise
        return False
    return True


def seeds():
    return [exported(job_for(each), "clifford") for each in _PROGRAMS]


def verify(data):
    """An XDNA2 module is held to the device's limits, or refused with ModuleError."""
    try:
        return not list(violations(read_device(data.decode(errors="replace"))))
    except ModuleError:
        return False


CLIFFORD = Target(read, seeds, ("graticule_backends.clifford",))
AIE = Target(verify, lambda: [MODULE], ("graticule_backends.xdna2.reader",))
