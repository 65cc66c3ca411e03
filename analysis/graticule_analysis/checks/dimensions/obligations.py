"""Unit equations as linear arithmetic: one real variable for each unit and base dimension."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from graticule_analysis.checks.dimensions.equations import Equation, origin
from graticule_analysis.smtlib import declared, every, real, real_sum
from graticule_analysis.solver import Assertion, Obligation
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
    met = _bases_met(equations, variables)
    found = sorted(set[str]().union(*met.values()))
    bases = {base: base if base.isalpha() else f"base{n}" for n, base in enumerate(found)}
    bases = bases or {"m": "m"}
    any_base = [next(iter(bases))]

    def bases_of(*units: Unit) -> Sequence[str]:
        """In any other base, zero for every exponent satisfies all that is linked to these."""
        own = (met[atom] for unit in units for atom, _ in unit.powers)
        return sorted(set().union(*own)) or any_base

    def exponent(unit: Unit, base: str) -> str:
        terms = []
        for atom, power in unit.powers:
            if atom in variables:
                variable = f"{variables[atom]}_{bases[base]}"
                terms.append(variable if power == 1 else f"(* {real(power)} {variable})")
            elif own := dict(atom.dimension).get(base):
                terms.append(real(own * power))
        return real_sum(terms)

    def equal(left: Unit, right: Unit) -> str:
        each = (f"(= {exponent(left, b)} {exponent(right, b)})" for b in bases_of(left, right))
        return every(each)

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
    declarations = declared(
        (
            f"{name}_{bases[base]}"
            for atom, name in variables.items()
            for base in bases_of(Unit.of(atom))
        ),
        "Real",
    )
    assertions = tuple(Assertion(formula, name) for _, name, formula, _ in entries)
    causes = {name: cause for _, name, _, cause in entries}
    return Encoding(Obligation("QF_LRA", declarations, assertions), causes)


def _bases_met(
    equations: Sequence[Equation], variables: Collection[Atom]
) -> Mapping[Atom, Collection[str]]:
    """For a variable, the bases of all the equations that are linked to it; else an atom's own."""
    met: dict[Atom, set[str]] = {}
    groups = [[atom for unit in (x.left, x.right) for atom, _ in unit.powers] for x in equations]
    groups += [[x, *(atom for atom, _ in x.stands_for.powers)] for x in variables if x.stands_for]
    users: defaultdict[Atom, list[list[Atom]]] = defaultdict(list)
    for group in groups:
        for atom in group:
            if atom in variables:
                users[atom].append(group)
            else:
                met[atom] = {base for base, _ in atom.dimension}
    for first in variables:
        if first in met:
            continue
        met[first] = shared = set[str]()
        linked = [first]
        for atom in (atom for each in linked for group in users[each] for atom in group):
            shared.update(base for base, _ in _known_dimension(atom))
            if atom not in met:
                met[atom] = shared
                linked.append(atom)
    return met


def _known_dimension(atom: Atom) -> tuple[tuple[str, object], ...]:
    return () if atom.kind is AtomKind.UNKNOWN else atom.dimension
