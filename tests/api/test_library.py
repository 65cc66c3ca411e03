"""Loading a file, and passing every kind of value."""

import gc
import inspect
import pydoc
import subprocess
import sys

import numpy as np
import pytest

import graticule
from tests.native import library
from tests.support import EXAMPLES

TEXT = """
struct Body { mass: real[kg], speed: [real[m/s]; 2], charged: bool }

/// Twice as fast.
fn boost(b: Body) -> Body {
    Body(mass = b.mass, speed = [2 * b.speed[i] for i in 0..2], charged = not b.charged)
}
fn weigh(bodies: [Body; 3]) { sum([bodies[i].mass for i in 0..3]) }
fn swap(pair: (int, real)) { let (a, b) = pair; (b, a) }
fn transpose(m: [[real; 30]; 40]) { [[m[i][j] for i in 0..40] for j in 0..30] }
fn next(n: int, up: bool) { if up { n + 1 } else { n - 1 } }
fn answer() -> real { 42 }
fn generic(x) { x * x }
kernel idle(out y: int) { send(y, 0); }
"""


@pytest.fixture(scope="module")
def lib(tmp_path_factory):
    return library(tmp_path_factory.mktemp("module"), TEXT)


def test_errors_are_raised_with_their_diagnostics():
    with pytest.raises(graticule.CompileError, match="dimension-mismatch") as caught:
        graticule.load(EXAMPLES / "mistakes.grat")
    codes = [diagnostic.code for diagnostic in caught.value.diagnostics]
    assert codes == ["dimension-mismatch", "grade-mismatch", "deadlock", "colocation-infeasible"]


def test_a_wrong_load(tmp_path):
    with pytest.raises(FileNotFoundError):
        graticule.load(tmp_path / "absent.grat")
    with pytest.raises(ValueError, match="`threads`"):
        graticule.load(EXAMPLES / "motors.grat", threads=0)


def test_importing_the_package_imports_nothing_heavy():
    script = "import sys, graticule; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert "graticule" in modules.split()
    assert not {"numpy", "llvmlite", "z3", "graticule_language"} & set(modules.split())


def test_a_function_outlives_its_file_and_its_library(tmp_path):
    double = library(tmp_path, "fn double(x: real) { 2 * x }").double
    (tmp_path / "module.grat").unlink()
    assert double(2) == 4
    gc.collect()
    assert double(3) == 6


def test_names(lib):
    assert dir(lib) == ["answer", "boost", "generic", "next", "swap", "transpose", "weigh"]
    assert lib["answer"] is lib.answer
    for name, words in (("absent", "no function or system `absent`"), ("idle", "`kernel`")):
        with pytest.raises(AttributeError, match=words):
            getattr(lib, name)


def test_help_has_the_signature_the_doc_comment_and_the_shapes(lib):
    text = pydoc.render_doc(lib.boost, renderer=pydoc.plaintext)
    for words in ("fn boost(b: Body) -> Body", "Twice as fast.", "b.speed: shape (..., 2)"):
        assert words in text
    assert str(inspect.signature(lib.next)) == "(n, up, *, out=None)"


def test_arguments_by_position_or_name(lib):
    assert lib.next(1, True) == lib.next(1, up=True) == lib.next(up=True, n=1) == 2
    assert lib.answer() == 42
    for positional, named, words in [
        ((1,), {}, "needs a value for `up`"),
        ((1, True, 0), {}, "takes 2 arguments"),
        ((1, True), {"n": 1}, "two values for `n`"),
        ((1, True), {"down": 1}, "no parameter `down`"),
    ]:
        with pytest.raises(TypeError, match=words):
            lib.next(*positional, **named)


def test_ints_and_bools(lib):
    result = lib.next(np.arange(40), np.arange(40) % 2 == 0)
    assert (result.dtype, result.tolist()) == (np.int32, [n ^ 1 for n in range(40)])
    assert lib.next(2**31 - 1, True) == -(2**31)
    for n in (2**31, [0, -(2**31) - 1], 10**30, np.uint32(2**32 - 1)):
        with pytest.raises(ValueError, match=r"`n` holds .* too large"):
            lib.next(n, True)
    for n, up, words in ((1.0, True, "`n` must hold integers"), (1, 1, "`up` must hold booleans")):
        with pytest.raises(TypeError, match=words):
            lib.next(n, up)


def test_a_struct_is_a_dict_of_arrays(lib):
    speed, charged = np.arange(60.0).reshape(30, 2), np.arange(30) % 3 == 0
    result = lib.boost({"mass": 5, "speed": speed, "charged": charged})
    np.testing.assert_equal(result, {"mass": [5] * 30, "speed": 2 * speed, "charged": ~charged})
    assert lib.boost(result, out=result) is result
    np.testing.assert_equal(result, {"mass": [5] * 30, "speed": 4 * speed, "charged": charged})
    with pytest.raises(TypeError, match="`b` must be a dict with exactly the keys"):
        lib.boost({"mass": 5})
    with pytest.raises(ValueError, match=r"`b\.speed` must have shape"):
        lib.boost({"mass": 5, "speed": 1, "charged": True})


def test_an_array_of_structs_may_be_a_structured_array(lib):
    bodies = np.zeros((20, 3), [("charged", bool), ("mass", "f4"), ("speed", "f4", 2)])
    bodies["mass"] = np.arange(60).reshape(20, 3)
    np.testing.assert_array_equal(lib.weigh(bodies), bodies["mass"].sum(axis=1), strict=True)


def test_tuples(lib):
    np.testing.assert_equal(lib.swap(([1, 2], 0.5)), ([0.5, 0.5], [1, 2]))
    with pytest.raises(TypeError, match="`pair` must be a tuple of 2 items"):
        lib.swap(1)


def test_an_optional_value_is_a_mask_and_values(tmp_path):
    text = "fn root(x: real) -> real? { if x >= 0 { some(sqrt(x)) } else { none } }"
    x = np.arange(-20.0, 20.0)
    present, roots = library(tmp_path, text).root(x)
    np.testing.assert_array_equal(present, x >= 0)
    np.testing.assert_array_equal(roots[present], np.sqrt(x[20:]))


@pytest.mark.parametrize("order", "CF")
def test_arrays_add_axes(lib, order):
    matrices = np.array(np.arange(3600.0).reshape(3, 40, 30), order=order)
    np.testing.assert_array_equal(lib.transpose(matrices), matrices.transpose(0, 2, 1))
