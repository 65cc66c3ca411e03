import random

import numpy as np

from graticule_analysis.solver import Status
from tests.support import Source

UNITS = {"m": (1, 0), "s": (0, 1), "m/s": (1, -1), "m^2": (2, 0), "1": (0, 0)}


def test_the_unsat_core_blames_only_what_takes_part():
    source = Source(
        """fn f(x, unrelated: real[kg], length: real[m], time: real[s]) {
            let mass = unrelated + unrelated;
            let near = x + length;
            let speed = x / time;
            speed + time
        }"""
    )
    (diagnostic,) = source.diagnostics()
    assert source.text_at(diagnostic.place) == "speed + time"
    blamed = {source.text_at(label.place) for label in diagnostic.labels}
    assert blamed == {"speed", "time", "length"}
    assert [proof.status for found in source.findings() for proof in found.proofs] == [
        Status.SAT,
        Status.UNSAT,
    ]


def test_verdicts_agree_with_the_rank_of_the_linear_system():
    """Equations among untyped parameters can be solved exactly when NumPy says that they can."""
    chance = random.Random(5)
    verdicts = set()
    for _ in range(60):
        matrix = np.array(
            [[chance.randint(-2, 2) for _ in range(3)] for _ in range(chance.randint(1, 5))]
        )
        units = [chance.choice(list(UNITS)) for _ in matrix]
        lines = [
            f"let _ = a ** {i} * b ** {j} * c ** {k} + 1[{unit}];"
            for (i, j, k), unit in zip(matrix, units, strict=True)
        ]
        augmented = np.hstack([matrix, [UNITS[unit] for unit in units]])
        solvable = np.linalg.matrix_rank(matrix) == np.linalg.matrix_rank(augmented)
        codes = Source(f"fn f(a, b, c) {{ {' '.join(lines)} }}").codes()
        assert set(codes) == (set() if solvable else {"dimension-mismatch"}), lines
        verdicts.add(solvable)
    assert verdicts == {True, False}


def test_results_do_not_depend_on_the_units_of_the_inputs():
    body = """{
        let v = (a + b) / t;
        if a > b { v * v / a } else { sqrt(a * b) / t ** 2 + max(v, 1[mph]) / t }
    }"""
    sizes = {"m": 1, "km": 1000, "ft": 0.3048, "s": 1, "min": 60, "ms": 0.001}
    for a, b, t in [("m", "m", "s"), ("km", "ft", "min"), ("ft", "km", "ms")]:
        source = Source(f"fn f(a: real[{a}], b: real[{b}], t: real[{t}]) -> real[cm/s^2] {body}")
        for x, y, time in [(3.0, 5.0, 2.0), (5.0, 3.0, 2.0)]:
            v = (x + y) / time
            expected = v * v / x if x > y else (x * y) ** 0.5 / time**2 + v / time
            (result,) = source.call("f", [x / sizes[a]], [y / sizes[b]], [time / sizes[t]])
            assert np.isclose(result, expected * 100, rtol=1e-12)
