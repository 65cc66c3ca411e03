"""Straight-line arithmetic: the optimiser's answer, and what it counts to compare candidates."""

from collections import defaultdict
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from graticule_analysis.ir.geometric.optimiser.stages import Stages
from graticule_analysis.ir.geometric.optimiser.terms import magnitude
from graticule_language.algebra.clifford import Blade
from graticule_language.algebra.polynomial import Monomial, Polynomial, Rational


class Kind(Enum):
    ADD = "+"
    SUBTRACT = "-"
    MULTIPLY = "*"


class Gate(NamedTuple):
    kind: Kind
    left: int
    right: int


class Signed(NamedTuple):
    """A wire or its negation, which is free."""

    wire: int
    sign: int


@dataclass(frozen=True, slots=True)
class Circuit:
    """The wires are numbered: first the inputs, then one for each gate or constant."""

    steps: tuple[Gate | Rational, ...]
    outputs: tuple[tuple[Blade, Signed], ...]

    @property
    def cost(self) -> tuple[int, int]:
        """All the operations, and the multiplications among them."""
        kinds = [step.kind for step in self.steps if isinstance(step, Gate)]
        return len(kinds), kinds.count(Kind.MULTIPLY)


def circuit_of(stages: Stages) -> Circuit:
    wiring = _Wiring(stages)
    outputs = tuple((key, wiring.polynomial(value)) for key, value in stages.outputs.items())
    return Circuit(tuple(wiring.wires), outputs)


class _Wiring:
    """Builds only what is asked for, and nothing twice."""

    def __init__(self, stages: Stages) -> None:
        self.wires: dict[Gate | Rational, int] = {}
        self._stages = stages
        self._variables = {number: Signed(number, 1) for number in range(stages.input_count)}

    def polynomial(self, polynomial: Polynomial) -> Signed:
        """Terms with equal weights are added before they are scaled."""
        groups: defaultdict[Rational, list[Signed]] = defaultdict(list)
        for monomial, weight in sorted(polynomial.terms.items()):
            if monomial:
                wire, sign = self._monomial(monomial)
                groups[magnitude(weight)].append(Signed(wire, sign if weight > 0 else -sign))
        parts = [self._scaled(self._sum(group), weight) for weight, group in groups.items()]
        if () in polynomial.terms:
            parts.append(Signed(self._wire(polynomial.terms[()]), 1))
        return self._sum(parts)

    def _monomial(self, monomial: Monomial) -> Signed:
        total = self._variable(monomial[0])
        for number in monomial[1:]:
            total = self._multiply(total, self._variable(number))
        return total

    def _variable(self, number: int) -> Signed:
        if number not in self._variables:
            self._variables[number] = self.polynomial(self._stages.definitions[number])
        return self._variables[number]

    def _scaled(self, value: Signed, weight: Rational) -> Signed:
        return value if weight == 1 else self._multiply(value, Signed(self._wire(weight), 1))

    def _sum(self, parts: list[Signed]) -> Signed:
        total = parts[0]
        for part in parts[1:]:
            total = self._add(total, part)
        return total

    def _multiply(self, left: Signed, right: Signed) -> Signed:
        gate = Gate(Kind.MULTIPLY, *sorted((left.wire, right.wire)))
        return Signed(self._wire(gate), left.sign * right.sign)

    def _add(self, left: Signed, right: Signed) -> Signed:
        if left.sign == right.sign:
            return Signed(self._wire(Gate(Kind.ADD, *sorted((left.wire, right.wire)))), left.sign)
        plus, minus = (left.wire, right.wire) if left.sign > 0 else (right.wire, left.wire)
        if (opposite := self.wires.get(Gate(Kind.SUBTRACT, minus, plus))) is not None:
            return Signed(opposite, -1)
        return Signed(self._wire(Gate(Kind.SUBTRACT, plus, minus)), 1)

    def _wire(self, step: Gate | Rational) -> int:
        return self.wires.setdefault(step, self._stages.input_count + len(self.wires))
