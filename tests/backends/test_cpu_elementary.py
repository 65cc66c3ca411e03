"""The elementary functions against mpmath, and their special values against the C library's."""

import math
from itertools import product

import mpmath
import numpy as np
import pytest

from graticule_analysis.ir.arithmetic import evaluate
from graticule_analysis.ir.model import Op
from tests.native import library, packed_instructions

UNARY = ("sin", "cos", "tan", "asin", "acos", "exp", "log")
SOURCE = "\n".join(f"fn {name}_(x: real) {{ {name}(x) }}" for name in UNARY)
SOURCE += "\nfn atan2_(y: real, x: real) { atan2(y, x) }\nfn pow_(x: real, y: real) { x ** y }"
EVERY_FUNCTION = pytest.mark.parametrize("name", [*UNARY, "atan2", "pow"])
EVERY_PRECISION = pytest.mark.parametrize("dtype", ["float32", "float64"])


@pytest.fixture(scope="module")
def functions(tmp_path_factory):
    return library(tmp_path_factory.mktemp("elementary"), SOURCE)


def arguments(name, dtype, count):
    """Ordinary values, values of every size, and those at which the function is hardest."""
    random, info = np.random.default_rng(3), np.finfo(dtype)
    least, most = math.log(info.smallest_subnormal), math.log(info.max) - 1e-4

    def between(low, high):
        return random.uniform(low, high, count)

    def sizes(low=least, high=most):
        return np.exp(between(low, high))

    def signed(*parts):
        return np.concatenate(parts) * random.choice([-1, 1], count * len(parts))

    near_one = 1 + signed(sizes(math.log(info.eps), -1))
    match name:
        case "sin" | "cos" | "tan":
            quarter_turns = np.round(sizes(0, 30)) * (np.pi / 2)
            columns = [signed(between(0, 7), sizes(), sizes(0, 30), quarter_turns)]
        case "asin" | "acos":
            columns = [signed(between(0, 1), sizes(least, 0), 1 - abs(1 - near_one))]
        case "exp":
            columns = [np.concatenate([between(least, most), signed(sizes(least, 1))])]
        case "log":
            columns = [np.concatenate([between(0.1, 4), sizes(), near_one])]
        case "atan2":
            alike = sizes(least + 2)
            columns = [signed(between(0, 1), sizes(), alike * between(0.3, 1)) for _ in "yx"]
        case "pow":
            bases = np.concatenate([between(0.5, 2), sizes(), near_one]).astype(dtype)
            bases[bases == 1] = 2
            exponents = random.uniform(least, most - 0.01, len(bases)) / np.log(bases, dtype=float)
            columns = [bases, exponents]
    return [column.astype(dtype) for column in columns]


def errors_in_last_places(name, columns, results):
    exact = getattr(mpmath, "power" if name == "pow" else name)
    info = np.finfo(results.dtype)
    with mpmath.workprec(100):
        for result, *values in zip(*(each.tolist() for each in (results, *columns)), strict=True):
            expected = exact(*values)
            exponent = max(mpmath.frexp(expected)[1] - 1, info.minexp)
            yield float(mpmath.ldexp(abs(result - expected), info.nmant - exponent))


@EVERY_PRECISION
@EVERY_FUNCTION
def test_accuracy_wherever_an_element_lies(functions, tmp_path, name, dtype):
    function, columns = functions[f"{name}_"], arguments(name, dtype, 500)
    results = function(*columns)
    assert np.max(list(errors_in_last_places(name, columns, results))) <= 2
    (tmp_path / "f.o").write_bytes(function.object_code[-1])
    assert packed_instructions(tmp_path / "f.o") > 0

    order = np.random.default_rng(0).permutation(len(results))
    np.testing.assert_array_equal(function(*(column[order] for column in columns)), results[order])
    singly = [function(*(column[at : at + 2] for column in columns))[0] for at in order[:200]]
    np.testing.assert_array_equal(singly, results[order[:200]])


@EVERY_PRECISION
@EVERY_FUNCTION
def test_special_values(functions, name, dtype):
    info = np.finfo(dtype)
    sizes = [0, info.smallest_subnormal, info.tiny, 0.5, 1, 1 + info.eps, 2, 2.5, 3, 750, 1e30]
    sizes += [1 / info.eps + 1, 2 / info.eps, info.max, math.inf, math.nan]
    values = [sign * float(np.array(size, dtype)) for size in sizes for sign in (1, -1)]
    rows = list(product(values, repeat=1 if name in UNARY else 2))
    with np.errstate(over="ignore"):
        expected = np.array([evaluate(Op[name.upper()], row) for row in rows]).astype(dtype)
    results = functions[f"{name}_"](*np.array(rows, dtype).T.copy())
    np.testing.assert_allclose(results, expected, rtol=2 * info.eps, atol=info.smallest_subnormal)
    is_number = ~np.isnan(expected)
    np.testing.assert_array_equal(np.signbit(results[is_number]), np.signbit(expected[is_number]))


@EVERY_PRECISION
def test_a_power_that_can_be_represented_is_exact(functions, dtype):
    largest = 2 ** (np.finfo(dtype).nmant + 1)
    powers = [(b, n, b**n) for b in range(-300, 300) for n in range(53) if abs(b**n) <= largest]
    powers += [(n * n, 0.5, n) for n in range(2000)] + [(0.5, n, 0.5**n) for n in range(-127, 150)]
    bases, exponents, expected = np.array(powers, dtype).T.copy()
    np.testing.assert_array_equal(functions.pow_(bases, exponents), expected)
