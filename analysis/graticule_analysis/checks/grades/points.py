"""The value of every term at one choice of the symbols."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from graticule_analysis.checks.grades import numeric
from graticule_analysis.checks.grades.equations import (
    MOST_BLADES,
    equals,
    norm_equations,
    restricted,
    squared_norm,
)
from graticule_analysis.checks.grades.numeric import ZERO, Values
from graticule_analysis.checks.grades.term import (
    POLYNOMIAL_OPS,
    Blades,
    Equations,
    Op,
    Term,
    operands_first,
    product_table,
)
from graticule_analysis.checks.grades.variety import typical_point
from graticule_language.algebra.clifford import SCALAR, Algebra, Product
from graticule_language.algebra.polynomial import Polynomial
from graticule_language.algebra.versors import versor_equations_at
from graticule_language.query import Database, query
from graticule_language.types import Fact

_EXPONENTIAL_BLADES = 32  # past this, the series costs too much


class Sample(NamedTuple):
    values: Values
    faithful: bool  # the term really can take this value, so it refutes what it does not satisfy


class Point(ABC):
    def __init__(self, db: Database) -> None:
        self._db = db
        self._samples: dict[Term, Sample] = {}

    def sample(self, term: Term) -> Sample:
        if term not in self._samples:
            with numeric.precisely():
                for each in operands_first(term, self._needs, self._samples):
                    self._samples[each] = self._evaluate(each)
        return self._samples[term]

    def satisfied(self, term: Term, equations: Iterable[Polynomial]) -> Equations:
        values = self.sample(term).values
        with numeric.precisely():
            return tuple(each for each in equations if not numeric.residue(each, values))

    @abstractmethod
    def _free(self, term: Term, operands: Sequence[Sample]) -> Sample:
        """A value for a symbol, a choice, a recurrence or an opaque function."""

    @abstractmethod
    def _undefined(self, term: Term) -> Values:
        """A stand-in where a function is outside its domain, or an assumption is not met."""

    def _needs(self, term: Term) -> Sequence[Term]:
        if term.op is Op.SINE:
            return term.operands[0].operands
        return () if is_opaque(term) and not term.promise else term.operands

    def _evaluate(self, term: Term) -> Sample:
        self._db.checkpoint()
        operands = [self._samples[operand] for operand in self._needs(term)]
        if term.op in (Op.SYMBOL, Op.CHOICE, Op.RECURRENCE) or is_opaque(term):
            return self._free(term, operands)
        values = self._computed(term, [operand.values for operand in operands])
        if values is None:
            return Sample(self._undefined(term), False)
        return Sample(values, all(operand.faithful for operand in operands))

    def _computed(self, term: Term, operands: Sequence[Values]) -> Values | None:
        if term.op is Op.ASCRIBED:
            (values,) = operands
            return values if meets_assumptions(term, values) else None
        if term.op in POLYNOMIAL_OPS:
            return numeric.step(term.op, term.data, operands, term.blades)
        if term.op is Op.EXPONENTIAL:
            blades = term.blades
            table = product_table(self._db, term.algebra, Product.GEOMETRIC, blades, blades)
            result = numeric.exponential(operands[0], table)
            return result and {blade: result[blade] for blade in result if blade in blades}
        value = numeric.real_function(term.op, term.data, operands[0].get(SCALAR, ZERO))
        return None if value is None else {SCALAR: value} if value else {}


def is_opaque(term: Term) -> bool:
    """Whether it is a function whose value is not worked out, and so counts as a symbol."""
    return term.op is Op.OPAQUE or (
        term.op is Op.EXPONENTIAL and len(term.blades) > _EXPONENTIAL_BLADES
    )


def meets_assumptions(term: Term, values: Values) -> bool:
    of_versor = versor_equations_at(values) if term.is_versor else ()
    return term.blades.issuperset(values) and numeric.satisfies(values, (*term.given, *of_versor))


def known_of(term: Term, operands: Sequence[Sample]) -> Equations:
    """What a symbol or an opaque function satisfies, given these values of its operands."""
    if term.promise and numeric.satisfies(operands[0].values, term.promise.premise):
        return (*term.given, *term.promise.conclusion)
    return term.given


@query
def typical_values(
    db: Database, algebra: Algebra, blades: Blades, equations: Equations, is_versor: bool, seed: int
) -> Sample:
    point = typical_point(db, algebra, blades, equations, is_versor, seed)
    if point is None:
        return Sample(typical_values(db, algebra, blades, (), False, seed).values, False)
    with numeric.precisely():
        return Sample(numeric.decimals(point), True)


class TypicalPoint(Point):
    """What holds here very likely holds everywhere."""

    def __init__(
        self,
        db: Database,
        facts: Iterable[tuple[Algebra, Fact]],
        invariants: Mapping[Term, Equations] | None,
    ) -> None:
        """`facts` may still grow. Without `invariants`, loops are in their first round."""
        super().__init__(db)
        self._facts = facts
        self._invariants = invariants
        self._draws = 0

    def conjectures(self, term: Term, blades: Blades) -> Equations:
        """Constant coefficients, a constant norm and the declaration's facts, as true here."""
        values = self.sample(term).values
        with numeric.precisely():
            found = [
                equals(blade, value)
                for blade in sorted(blades)
                if (value := numeric.evident_constant(values.get(blade, ZERO))) is not None
            ]
        return tuple(dict.fromkeys((*found, *self._usual(term, term.algebra, blades))))

    def _usual(self, term: Term, algebra: Algebra, blades: Blades) -> Iterable[Polynomial]:
        values = self.sample(term).values
        groups = [fact.polynomials for owner, fact in self._facts if owner == algebra]
        with numeric.precisely():
            if len(blades) <= MOST_BLADES:
                groups.extend(self._norm_conjecture(algebra, blades, values))
            holding = [group for group in groups if numeric.satisfies(values, group)]
        return restricted((each for group in holding for each in group), blades)

    def _norm_conjecture(self, algebra: Algebra, blades: Blades, values: Values) -> list[Equations]:
        scalar, others = squared_norm(self._db, algebra, blades, False)
        value = numeric.evident_constant(numeric.residue(scalar, values))
        if value:
            return [norm_equations(self._db, algebra, blades, value)]
        null = () if value is None else (scalar,)
        return [null, others, squared_norm(self._db, algebra, blades, True)[1]]

    def _needs(self, term: Term) -> Sequence[Term]:
        if term.op is Op.RECURRENCE and self._invariants is not None:
            return ()
        return super()._needs(term)

    def _free(self, term: Term, operands: Sequence[Sample]) -> Sample:
        if term.op is Op.CHOICE:
            return self._common(term, operands)
        if term.op is not Op.RECURRENCE:
            values, faithful = self._drawn(term, known_of(term, operands))
            return Sample(values, faithful and term.op is Op.SYMBOL)
        if self._invariants is None:
            return operands[0]
        return self._drawn(term, (*term.given, *self._invariants.get(term, ())))

    def _common(self, choice: Term, alternatives: Sequence[Sample]) -> Sample:
        """A value with just what the alternatives seem to have in common."""
        self._samples[choice] = alternatives[0]
        shared = tuple(
            each
            for each in self.conjectures(choice, choice.blades)
            if not any(numeric.residue(each, other.values) for other in alternatives)
        )
        values, found = self._drawn(choice, shared)
        widest = max((other.values for other in alternatives), key=len)
        return Sample(values if found else widest, False)

    def _undefined(self, term: Term) -> Values:
        return self._drawn(term, term.given).values

    def _drawn(self, term: Term, equations: Equations) -> Sample:
        self._draws += 1
        return typical_values(
            self._db, term.algebra, term.blades, equations, term.is_versor, self._draws
        )
