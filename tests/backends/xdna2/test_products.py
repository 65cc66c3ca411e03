"""Which loop nests go to the matrix unit, and that they keep their results."""

import random

from graticule_analysis.code import function_code
from graticule_analysis.ir.interpreter import Budget, Program
from graticule_backends.mlir.facts import Facts
from graticule_backends.xdna2.backend import built
from graticule_backends.xdna2.products import product_of
from graticule_language.formats import FLOAT32
from tests.backends.xdna2.agreement import called, ints, job_for, lowered_and_run, shared

SIGNATURE = "fn f(a: [[int<8>; 16]; 8], b: [[uint<8>; 16]; 16], c: [[int; 16]; 8])"
PRODUCTS = [
    "for i in 0..8 { for k in 0..16 { for j in 0..16 { t[i][j] = t[i][j] + a[i][k] * b[k][j]; }}}",
    """for j in 8..16 { for i in 0..8 {
        var s = 5; for k in 3..11 { s = b[k + 1][j] * a[i][k] + s; } t[i][j - 8] = s;
    } }""",
    """for h in 0..2 { var u = [[0; 8]; 8]; for i in 0..8 { for j in 0..8 {
        var s = u[i][j]; for k in 0..8 { s = s + a[i][k] * b[8 * h + k][j]; } u[i][j] = s;
    } } for i in 0..8 { for j in 0..8 { t[i][j] = t[i][j] - u[i][j]; } } }""",
]
NEAR_MISSES = [
    "for k in 0..8 { t[i][j] = t[i][j] + a[i][k] * b[j][k]; }",
    "for k in 0..9 { t[i][j] = t[i][j] + a[i][k] * b[k][j]; }",
    "for k in 0..8 { t[i][j] = c[i][j] + a[i][k] * b[k][j]; }",
    "for k in 0..8 { t[i][j] = 1 + a[i][k] * b[k][j]; }",
    "for k in 0..8 { t[i][j] = t[i][j] + a[i][k] * c[k][j]; }",
    "for k in 0..8 { t[0][i + j] = t[0][i + j] + a[i][k] * b[k][j]; }",
    "let s = t[i][j]; for k in 0..8 { t[i][j] = s + a[i][k] * b[k][j]; }",
    "var s = i; for k in 0..8 { s = s + a[i][k] * b[k][j]; } t[i][j] = s;",
    "var s = 0; for k in 0..8 { s = s + a[i][j] * b[j][k]; } t[i][j] = s;",
]


def function(statement):
    return f"{SIGNATURE} {{ var t = c; {statement} t }}"


def is_found(statement):
    source = shared(function(statement))
    body = function_code(source.db, source.declaration("f"), FLOAT32, 7).body
    facts = Facts(body)
    return any(product_of(each, facts) for each in body.walk())


def test_only_true_products_are_found():
    assert all(map(is_found, PRODUCTS))
    for each in NEAR_MISSES:
        assert not is_found(f"for i in 0..8 {{ for j in 0..8 {{ {each} }} }}"), each


def test_products_agree_with_the_interpreter_here_and_in_upstreams_tools(sample):
    rng = random.Random(1)
    rows = [ints(rng, 128, 8), [x % 256 for x in ints(rng, 256, 8)], ints(rng, 128)]
    for statement in sample(PRODUCTS, 1):
        job = job_for(function(statement), "f")
        made, expected = built(job), Program(job.subject, job.number).call(rows, Budget())
        assert "vector.contract" in made.module.text
        assert called(made, rows) == lowered_and_run(made, rows) == expected
