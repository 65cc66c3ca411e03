"""Prints the optimiser's operation counts and times, beside kingdon's counts.

    python benchmarks/optimiser.py

Counts are multiplications and additions. "Staged" is one product after another, on the same
coefficients. kingdon's are counted by running its generated code on numbers that keep a tally; it
works in a diagonal basis, so its conformal rows have no null pair. Seconds are processor time to
check and optimise one function in a new database. It exits with 1 if a count is above the staged
one, differs between a user's own declarations and `std`, or takes too long.
"""

import operator
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any

from kingdon import Algebra

from graticule_analysis.database import open_database
from graticule_analysis.ir.cost import cost
from graticule_analysis.ir.model import Function
from graticule_analysis.ir.scalarize import scalarize
from graticule_analysis.lowering.functions import structured
from graticule_analysis.saturation.results import Instance
from graticule_language.names import lookup

Counts = tuple[int, int]
UNIT = "where self * ~self == 1"


@dataclass(frozen=True)
class Family:
    name: str
    declaration: str
    types: dict[str, str]
    module: str | None  # of `std`, that has types of the same names
    most_seconds: float
    peer_types: dict[str, Callable[[Any], Any]]  # each makes a value from a number


def filled(algebra: Any, *grades: int) -> Callable[[Any], Any]:
    keys = tuple(algebra.indices_for_grades(grades))
    return lambda number: algebra.multivector(keys=keys, values=[number] * len(keys))


def families() -> Iterator[tuple[Family, list[tuple[str, str]]]]:
    pga, cga = Algebra.fromname("3DPGA"), Algebra(4, 1)
    types = {
        "Motor": f"A<0, 2, 4> {UNIT}",
        "Point": "A<3> where self.e123 == 1",
        "Direction": "A<e012, e013, e023>",
        "Plane": "A<1>",
        "Line": "A<2>",
    }
    peer_types = {
        "Motor": filled(pga, 0, 2, 4),
        "Point": lambda x: pga.point([x] * 3),
        "Direction": lambda x: pga.direction([x] * 3),
        "Plane": filled(pga, 1),
        "Line": filled(pga, 2),
    }
    operations = [("Motor Motor", "*"), ("Plane Line", "*")]
    operations += [(f"Motor {each}", ">>") for each in ("Point", "Direction", "Plane", "Line")]
    operations += [("Point Point", "&"), ("Point Point Point", "&")]
    operations += [("Plane Plane", "^"), ("Plane Plane Plane", "^")]
    yield Family("PGA", "clifford(3, 0, 1)", types, "pga3", 1, peer_types), operations

    types = {"Versor": f"A<0, 2, 4> {UNIT}", "Vector": "A<1>", "Circle": "A<2>", "Round": "A<3>"}
    peer_types = {name: filled(cga, k) for k, name in enumerate(list(types)[1:], start=1)}
    peer_types["Versor"] = filled(cga, 0, 2, 4)
    operations = [("Versor Versor", "*"), ("Vector Vector Vector Vector", "^")]
    operations += [(f"Versor {each}", ">>") for each in ("Vector", "Circle", "Round")]
    diagonal = "clifford(4, 1, 0)"
    yield Family("CGA, diagonal", diagonal, types, None, 5, peer_types), operations
    paired = f"{diagonal} {{ eo: [m], ei: [1/m] }}"
    yield Family("CGA, null pair", paired, types, "cga3", 5, peer_types), operations


class Tallied:
    """A number that only counts what is done with it."""

    def __init__(self, tally: Counter[str]) -> None:
        self._tally = tally

    def _count(self, kind: str, times: int = 1) -> "Tallied":
        self._tally[kind] += times
        return self

    def __add__(self, _: object) -> "Tallied":
        return self._count("add")

    def __mul__(self, _: object) -> "Tallied":
        return self._count("mul")

    def __pow__(self, exponent: int) -> "Tallied":
        return self._count("mul", exponent - 1)

    def __neg__(self) -> "Tallied":
        return self

    __radd__ = __sub__ = __rsub__ = __add__
    __rmul__ = __mul__


def peer_counts(family: Family, operands: list[str], symbol: str) -> Counts:
    functions = {"*": operator.mul, ">>": operator.rshift, "&": operator.and_, "^": operator.xor}
    tally: Counter[str] = Counter()
    reduce(functions[symbol], [family.peer_types[name](Tallied(tally)) for name in operands])
    return tally["mul"], tally["add"]


def read(path: str) -> str | None:
    return Path(path).read_text(encoding="utf-8") if Path(path).is_file() else None


def compiled(preamble: str, operands: list[str], symbol: str, optimise: bool = True) -> Counts:
    names = "abcd"[: len(operands)]
    parameters = ", ".join(map("{}: {}".format, names, operands))
    db, path = open_database(read), str(Path(__file__).with_suffix(".grat"))
    db.set_file(path, f"{preamble}\nfn f({parameters}) {{ {f' {symbol} '.join(names)} }}")
    function = structured(db, Instance(lookup(db, path, "f")), frozenset())
    code = scalarize(db, function, optimise) if isinstance(function, Function) else function
    if not isinstance(code, Function):
        sys.exit(f"`{symbol}` of {operands} does not compile: {code}")
    return cost(code).mul, cost(code).add


def report(family: Family, operands: list[str], symbol: str) -> bool:
    aliases = "".join(f"type {name} = {type_};" for name, type_ in family.types.items())
    own = f"algebra A = {family.declaration}; {aliases}"
    start = time.process_time()
    counts = compiled(own, operands, symbol)
    seconds = time.process_time() - start
    staged = compiled(own, operands, symbol, optimise=False)
    is_standard = family.module and {"Vector", "Round"}.isdisjoint(operands)
    standard = compiled(f"use std.{family.module};", operands, symbol) if is_standard else None
    cells = (counts, standard, staged, peer_counts(family, operands, symbol))
    shown = " | ".join("{}, {}".format(*each) if each else "" for each in cells)
    print(f"| {family.name} | {f' {symbol} '.join(operands)} | {shown} | {seconds:.2f} |")
    is_cheap = sum(counts) <= sum(staged) and standard in (counts, None)
    return is_cheap and seconds < family.most_seconds


def main() -> int:
    print("| Algebra | Operation | Own types | `std` | Staged | kingdon | Seconds |")
    print("|---|---|---|---|---|---|---|")
    verdicts = [
        report(family, operands.split(), symbol)
        for family, operations in families()
        for operands, symbol in operations
    ]
    print(f"\nTargets: {'met' if all(verdicts) else 'missed'}")
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
