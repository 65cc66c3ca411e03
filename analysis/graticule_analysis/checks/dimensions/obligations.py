"""Unit equations as linear arithmetic: one real variable for each unit and base dimension."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from graticule_analysis.checks.dimensions.equations import Equation, origin
from graticule_analysis.solver import Assertion, Obligation, joined, real
from graticule_language.hypergraph import Vertex
from graticule_language.units.unit import Atom, AtomKind, Unit

_VARIABLE_KINDS = (AtomKind.STATED, AtomKind.UNKNOWN)


@dataclass(frozen=True, slots=True)
class Encoding:
    obligation: Obligation
    causes: Mapping[str, Atom | Equation]  # what each named assertion says


def encode(equations: Sequence[Equation]) -> Encoding:
    """Satisfiable exactly if the equations are. Names are canonical, so like problems are equal."""
    atoms = dict.fromkeys(
        atom for each in equations for unit in (each.left, each.right) for atom, _ in unit.powers
    )
    variables = {
        atom: f"u{number}"
        for number, atom in enumerate(atom for atom in atoms if atom.kind in _VARIABLE_KINDS)
    }
    found = sorted({base for atom in atoms for base, _ in _known_dimension(atom)})
    bases = {base: base if base.isalpha() else f"base{n}" for n, base in enumerate(found)}
    bases = bases or {"m": "m"}

    def exponent(unit: Unit, base: str) -> str:
        terms = []
        for atom, power in unit.powers:
            if atom in variables:
                variable = f"{variables[atom]}_{bases[base]}"
                terms.append(variable if power == 1 else f"(* {real(power)} {variable})")
            elif own := dict(atom.dimension).get(base):
                terms.append(real(own * power))
        return joined("+", terms, "0.0")

    def equal(left: Unit, right: Unit) -> str:
        return joined(
            "and", (f"(= {exponent(left, b)} {exponent(right, b)})" for b in bases), "true"
        )

    entries: list[tuple[Vertex, str, str, Atom | Equation]] = [
        (origin(atom.symbol)[0], f"{name}_as_stated", equal(Unit.of(atom), atom.stands_for), atom)
        for atom, name in variables.items()
        if atom.stands_for
    ]
    entries += [
        (each.edge, f"agreement{number}", equal(each.left, each.right), each)
        for number, each in enumerate(equations)
    ]
    entries.sort(key=lambda entry: entry[0])
    declarations = "\n".join(
        f"(declare-const {name}_{base} Real)"
        for name in variables.values()
        for base in bases.values()
    )
    assertions = tuple(Assertion(formula, name) for _, name, formula, _ in entries)
    causes = {name: cause for _, name, _, cause in entries}
    return Encoding(Obligation("QF_LRA", declarations, assertions), causes)


def _known_dimension(atom: Atom) -> tuple[tuple[str, object], ...]:
    return () if atom.kind is AtomKind.UNKNOWN else atom.dimension
