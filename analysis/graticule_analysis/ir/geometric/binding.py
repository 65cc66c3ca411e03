"""Between the IR's values and the optimiser's numbered inputs."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction

from graticule_analysis.ir.builder import Builder
from graticule_analysis.ir.geometric.multivector import Multivector
from graticule_analysis.ir.geometric.optimiser.circuit import Circuit, Gate, Kind
from graticule_analysis.ir.geometric.optimiser.problem import Operand
from graticule_analysis.ir.model import Op, Value
from graticule_language.algebra.clifford import Blade
from graticule_language.algebra.polynomial import Polynomial
from graticule_language.formats import nearest_double

_OPS = {Kind.ADD: Op.ADD, Kind.SUBTRACT: Op.SUB, Kind.MULTIPLY: Op.MUL}
# A constant with a longer fraction has probably been rounded.
_EXACT_DENOMINATOR = 1024


class Binding:
    """Numbers values in order of appearance, so that equal problems look equal."""

    def __init__(self, builder: Builder, operands: Sequence[Mapping[Blade, Value]]) -> None:
        self._builder = builder
        self._numbers: dict[Value, int] = {}
        values = [operand[blade] for operand in operands for blade in sorted(operand)]
        # Beside an infinity even zero is no constant, or a singular result could come out as 0.
        self._folds = all(math.isfinite(builder.known(value) or 0) for value in values)
        for value in values:
            if not self._folds or builder.known(value) is None:
                self._numbers.setdefault(builder.negated(value) or value, len(self._numbers))
        self.operands = tuple(map(self._operand, operands))

    def facts(self, holders: Iterable[Multivector]) -> tuple[Polynomial, ...]:
        """Those that speak only of these inputs."""
        return tuple(dict.fromkeys(fact for holder in holders for fact in self._facts_of(holder)))

    def emit(self, circuit: Circuit) -> dict[Blade, Value]:
        builder, wires = self._builder, list(self._numbers)
        for step in circuit.steps:
            if isinstance(step, Gate):
                wires.append(builder.emit(_OPS[step.kind], wires[step.left], wires[step.right]))
            else:
                wires.append(builder.real(nearest_double(step)))
        return {
            blade: wires[wire] if sign > 0 else builder.emit(Op.NEG, wires[wire])
            for blade, (wire, sign) in circuit.outputs
        }

    def _operand(self, coefficients: Mapping[Blade, Value]) -> Operand:
        terms = ((blade, self._polynomial(coefficients[blade])) for blade in sorted(coefficients))
        return Operand(tuple((blade, term) for blade, term in terms if term))

    def _polynomial(self, value: Value) -> Polynomial | None:
        positive = self._builder.negated(value)
        if (number := self._numbers.get(positive or value)) is not None:
            return Polynomial({(number,): -1 if positive else 1})
        constant = self._builder.known(value)
        if constant is None or not math.isfinite(constant):
            return None
        return Polynomial.constant(Fraction(constant))

    def _facts_of(self, holder: Multivector) -> Iterator[Polynomial]:
        if not holder.form.facts:
            return
        usable = dict.fromkeys(holder.form.blades, Polynomial({}))
        for blade, value in holder.coefficients.items():
            term = self._polynomial(value)
            # With a rounded constant a fact is only nearly true, and anything follows from it.
            if term is None or term.terms.get((), 0).denominator > _EXACT_DENOMINATOR:
                usable.pop(blade, None)
            else:
                usable[blade] = term
        for fact in holder.form.facts:
            for polynomial in fact.polynomials:
                if usable.keys() >= polynomial.variables:
                    in_inputs = polynomial.substitute(usable.__getitem__)
                    if in_inputs.degree:
                        yield in_inputs
