"""Named formats in CSV and NumPy files."""

import io
from pathlib import Path

import numpy as np
import pytest

from graticule import CompileWarning

PROGRAM = "fn f(n: uint<64>, k: int<8>, x: real) -> (uint<64>, int<8>, real) { (n * 3, k, x / 3) }"
RUN = "run main.grat f --number posit8 --input"


@pytest.mark.parametrize("count", [2, 1000], ids=["singly", "in a batch"])
def test_numpy_files_keep_every_bit(graticule, count):
    n, file = np.full(count, 2**62 + 1, np.uint64), io.BytesIO()
    np.savez(file, n=n, k=np.full(count, -7, np.int8), x=np.ones(count))
    outcome = graticule(
        f"{RUN} in.npz -o out.npz", {"main.grat": PROGRAM, "in.npz": file.getvalue()}
    )
    assert outcome.status == 0, outcome.err
    with np.load("out.npz") as results:
        tripled, same, third = (results["result"][name] for name in results["result"].dtype.names)
    assert (tripled.dtype, same.dtype) == (np.uint64, np.int8)
    assert (int(tripled[-1]), same[-1], third[-1]) == (3 * 2**62 + 3, -7, 11 / 32)


def test_csv_has_the_numbers_and_refuses_what_it_would_round(graticule):
    def run(row):
        return graticule(
            f"{RUN} in.csv -o out.csv", {"main.grat": PROGRAM, "in.csv": f"n,k,x\n{row}"}
        )

    assert run(f"{2**53 - 1},-7,1").status == 0
    assert Path("out.csv").read_text().splitlines()[1] == f"{3 * 2**53 - 3},-7,0.34375"
    assert "has too many digits" in run(f"{2**53 + 1},0,1").err
    assert "`int<8>` is from -128 to 127" in run("1,128,1").err


def test_a_batch_tells_a_warning_once(graticule, recwarn):
    source = "fn f(x: real in 0..=1) -> real on loihi2 { x }"
    files = {"a.grat": source, "in.csv": "x\n" + "1\n" * 1000}
    outcome = graticule("run a.grat f --input in.csv -o out.csv", files)
    assert (outcome.status, outcome.err.count("warning[")) == (0, 1)
    assert not [each for each in recwarn if each.category is CompileWarning]
