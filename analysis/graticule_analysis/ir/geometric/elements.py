"""Multivectors whose arithmetic emits scalar operations, each product through the optimiser."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add

from graticule_analysis.ir import control
from graticule_analysis.ir.builder import Builder
from graticule_analysis.ir.geometric.binding import Binding
from graticule_analysis.ir.geometric.multivector import Multivector
from graticule_analysis.ir.geometric.optimiser.problem import Goal, Problem, from_left
from graticule_analysis.ir.geometric.optimiser.search import as_written, cheapest, possible_blades
from graticule_analysis.ir.geometric.reals import Real
from graticule_analysis.ir.geometric.tables import CayleyTable, cayley_table, looped_product
from graticule_analysis.ir.model import Expansion, Value
from graticule_language import limits
from graticule_language.algebra.clifford import SCALAR, Algebra, Blade, Product, reverse_sign
from graticule_language.diagnostics import Code, Diagnostic, DiagnosticError
from graticule_language.query import Database
from graticule_language.types import Scalar

Blades = tuple[Blade, ...]

_UNROLLED_TERMS = 2048  # in one product
_FACTORS_AT_ONCE = 6
_SUBALGEBRA_BLADES = 256
_RESCALINGS = (2.0**64, 2.0**32, 2.0**16)


@dataclass(frozen=True, slots=True)
class Context:
    db: Database
    builder: Builder
    algebra: Algebra
    fact_holders: tuple[Multivector, ...]
    optimise: bool

    def real(self, number: float) -> Real:
        return Real(self.builder, self.builder.real(number))

    def scalar(self, value: Real | float) -> Element:
        real = value if isinstance(value, Real) else self.real(value)
        return Element(self, {SCALAR: real.value})

    def unknown(self, blades: Iterable[Blade]) -> Element:
        """Any element with these blades: for asking what cancels, and never to compute with."""
        return Element(self, {blade: Value(Scalar.REAL) for blade in blades})

    def table(
        self, product: Product, lefts: Blades, rights: Blades, wanted: Blades | None = None
    ) -> CayleyTable:
        self._check_pairs(len(lefts) * min(len(rights), len(rights if wanted is None else wanted)))
        return cayley_table(self.db, self.algebra, product, lefts, rights, wanted)

    def square_sign(self, blade: Blade) -> int:
        return sum(sign for *_, sign in self.algebra.table(Product.GEOMETRIC, (blade,), (blade,)))

    def product(
        self, product: Product, factors: Sequence[Element], wanted: Blades | None = None
    ) -> Element:
        """From the left. It is optimised as a whole where it is small enough."""
        while len(factors) > 2 and not self._is_small(product, factors, wanted):
            factors = (self.product(product, factors[:2]), *factors[2:])
        if not self._is_small(product, factors, wanted):
            left, right = factors
            table = self.table(product, left.blades, right.blades, wanted)
            return Element(self, looped_product(self.builder, table, left.row, right.row))
        binding, problem = self._problem(product, factors, wanted)
        circuit = (cheapest if self.optimise else as_written)(self.db, problem)
        expansion = Expansion(problem, circuit, self.builder.origin.place)
        self.builder.expansions.setdefault(problem, expansion)
        return Element(self, binding.emit(circuit))

    def blades_of(self, product: Product, left: Element, right: Element) -> Blades:
        """Those of the product whose coefficients do not cancel. Nothing is emitted."""
        self._check_pairs(len(left.coefficients) * len(right.coefficients))
        return possible_blades(self.db, self._problem(product, (left, right), None)[1])

    def error(self, code: Code, message: str) -> DiagnosticError:
        hint = "give the value a type with fewer blades, or work in a smaller algebra"
        return DiagnosticError(Diagnostic(code, message, self.builder.origin.place, hint=hint))

    def _check_pairs(self, pairs: int) -> None:
        if pairs > limits.BLADE_PAIRS:
            raise self.error(
                Code.LIMIT_EXCEEDED,
                f"this needs a product of {pairs:,} pairs of blades, "
                f"and the limit is {limits.BLADE_PAIRS:,}",
            )

    def _problem(
        self, product: Product, factors: Sequence[Element], wanted: Blades | None
    ) -> tuple[Binding, Problem]:
        binding = Binding(self.builder, [factor.coefficients for factor in factors])
        goal = Goal(from_left(product, binding.operands), wanted)
        return binding, Problem(self.algebra, goal, binding.facts(self.fact_holders))

    def _is_small(
        self, product: Product, factors: Sequence[Element], wanted: Blades | None
    ) -> bool:
        if len(factors) > _FACTORS_AT_ONCE:
            return False
        blades = factors[0].blades
        for count, factor in enumerate(factors[1:], start=2):
            kept = wanted if count == len(factors) else None
            blades, entries = self.table(product, blades, factor.blades, kept)
            if len(entries) > _UNROLLED_TERMS:
                return False
        return True


@dataclass(frozen=True, slots=True, eq=False)
class Element:
    context: Context
    coefficients: Mapping[Blade, Value]

    @property
    def blades(self) -> Blades:
        return tuple(sorted(self.coefficients))

    @property
    def row(self) -> list[Value]:
        return [self.coefficients[blade] for blade in self.blades]

    @property
    def scalar(self) -> Real:
        return self[SCALAR]

    @property
    def rest(self) -> Element:
        """All but the scalar part."""
        return self.where(lambda blade: blade != SCALAR)

    def __bool__(self) -> bool:
        return bool(self.coefficients)

    def __getitem__(self, blade: Blade) -> Real:
        value = self.coefficients.get(blade)
        return self.context.real(0) if value is None else Real(self.context.builder, value)

    def where(self, keeps: Callable[[Blade], bool]) -> Element:
        return self._of({blade: self[blade] for blade in self.blades if keeps(blade)})

    def on(self, blades: Blades) -> Element:
        """With exactly these blades, zeros included."""
        return self._of({blade: self[blade] for blade in blades})

    def with_signs(self, sign: Callable[[Blade], int]) -> Element:
        return self._of({b: self[b] if sign(b) > 0 else -self[b] for b in self.blades})

    def __invert__(self) -> Element:
        return self.with_signs(reverse_sign)

    def __neg__(self) -> Element:
        return self.with_signs(lambda _: -1)

    def __add__(self, other: Element | Real | float) -> Element:
        addend = other if isinstance(other, Element) else self.context.scalar(other)
        total = {blade: self[blade] for blade in self.blades}
        for blade in addend.blades:
            total[blade] = total[blade] + addend[blade] if blade in total else addend[blade]
        return self._of(total)

    def __sub__(self, other: Element | Real | float) -> Element:
        return self + -other

    def __mul__(self, other: Element | Real | float) -> Element:
        if isinstance(other, Element):
            return self.context.product(Product.GEOMETRIC, (self, other))
        return self._of({blade: self[blade] * other for blade in self.blades})

    def times(self, other: Element) -> Element:
        """The geometric product, without the blades that cancel even where it is a loop."""
        blades = self.context.blades_of(Product.GEOMETRIC, self, other)
        return self.context.product(Product.GEOMETRIC, (self, other), blades)

    def scalar_product(self, other: Element) -> Real:
        return self.context.product(Product.GEOMETRIC, (self, other), (SCALAR,)).scalar

    def commutes_with(self, other: Element) -> bool:
        return not self.context.blades_of(Product.COMMUTATOR, self, other)

    def size(self) -> Real:
        """The sum of the coefficients' magnitudes."""
        magnitudes = [abs(self[blade]) for blade in self.blades]
        return reduce(add, magnitudes) if magnitudes else self.context.real(0)

    def weighted(self) -> Element:
        """The part that contributes to the scalar part of its square."""
        algebra = self.context.algebra
        return self.where(
            lambda blade: (
                not blade & algebra.degenerate and algebra.partner(blade) in self.coefficients
            )
        )

    def spectral_bound(self) -> Real:
        """No eigenvalue is larger. Null blades, however long a translation, move none of them."""
        algebra = self.context.algebra
        bound = self.where(lambda blade: self.context.square_sign(blade) != 0).size()
        # A dilation trades the size of the eo part for that of the ei part, and keeps eigenvalues.
        halves = self.where(lambda b: not b & algebra.degenerate and algebra.partner(b) != b)
        origin = halves.where(lambda blade: blade < algebra.partner(blade))
        infinity = halves.where(lambda blade: blade > algebra.partner(blade))
        if origin and infinity:
            bound += origin.size().sqrt() * (infinity.size() * 2).sqrt()
        return Real(bound.builder, bound.builder.held(bound.value))

    def range_factor(self) -> Real:
        """A multiplier after which its fourth power fits in a float32.

        It is a power of four, so neither it nor its root rounds, and what is singular stays so.
        """
        size, factor = self.spectral_bound(), self.context.real(1)
        for step in _RESCALINGS:
            change = (size > step).choose(1 / step, (size < 1 / step).choose(step, 1))
            size, factor = size * change, factor * change
        return factor

    def subalgebra(self, operation: str) -> Blades:
        """The blades that its powers can have, if they are few enough to iterate on."""
        blades = self.context.algebra.closure(self.blades)
        if len(blades) > _SUBALGEBRA_BLADES:
            raise self._too_general(operation)
        return tuple(sorted(blades))

    def _too_general(self, operation: str) -> DiagnosticError:
        message = (
            f"`{operation}` has no closed form for this value of `{self.context.algebra.name}`, "
            f"and its powers span more than the {_SUBALGEBRA_BLADES} blades that the general "
            "method supports"
        )
        return self.context.error(Code.CAPABILITY_MISSING, message)

    def _of(self, reals: Mapping[Blade, Real]) -> Element:
        return Element(self.context, {blade: real.value for blade, real in reals.items()})


def iterate(
    count: Value,
    blades: Blades,
    start: Sequence[Element],
    step: Callable[[Value, Sequence[Element]], Sequence[Element]],
) -> Sequence[Element]:
    """A loop that carries elements, all of which stay within `blades`."""
    context, builder = start[0].context, start[0].context.builder

    def packed(elements: Sequence[Element]) -> list[Value]:
        return [value for element in elements for value in element.on(blades).row]

    def unpacked(row: Sequence[Value]) -> list[Element]:
        starts = range(0, len(row), len(blades))
        return [Element(context, dict(zip(blades, row[at:], strict=False))) for at in starts]

    def body(index: Value, row: Sequence[Value]) -> Sequence[Value]:
        return packed(step(index, unpacked(row)))

    return unpacked(control.count(builder, builder.integer(0), count, packed(start), body))
