"""Works out the arguments of a neuron or a network, in SI units, and checks what types cannot."""

import hashlib
import math
from array import array
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import repeat
from pathlib import PurePath

from graticule_analysis.evaluation import evaluated
from graticule_analysis.ir.model import Block, Function
from graticule_analysis.lowering import literals
from graticule_analysis.lowering.emitter import Emitter
from graticule_analysis.lowering.regions import Regions
from graticule_analysis.saturation.results import Saturated
from graticule_analysis.spiking.network import Normal, Table, Uniform, Values
from graticule_analysis.spiking.scales import in_si
from graticule_analysis.spiking.tables import Stored, stored_table
from graticule_language.diagnostics import Code, Diagnostic, DiagnosticError, Label
from graticule_language.display import show_unit
from graticule_language.hypergraph import Rule, Vertex
from graticule_language.packed import Packed
from graticule_language.prose import counted
from graticule_language.query import Database, Unreadable
from graticule_language.spiking.edges import Generated, Wanted
from graticule_language.spiking.vocabulary import UNIFORM
from graticule_language.types import Array, Bounds, Number, Quantity, Tuple, Type
from graticule_language.units.unit import Unit


def extremes(values: Values, deviations: float = math.inf) -> tuple[float, float]:
    """A normal draw is taken to lie within so many deviations of its mean."""
    match values:
        case Table():
            return values.extremes
        case Uniform(low, high):
            return low, high
        case Normal(mean, deviation):
            reach = deviations * deviation if deviation else 0
            return mean - reach, mean + reach
    return values, values


def si_bounds(bounds: Bounds, unit: Unit) -> tuple[float, float]:
    """Each end is read as the decimal that was written, as a literal in that unit would be."""
    low, high = (
        float(Fraction(repr(each)) * unit.factor + unit.offset)
        for each in (bounds.low, bounds.high)
    )
    return low, high


class Evaluation:
    """A value that is wrong is noted in `faults`. One that cannot be had raises DiagnosticError."""

    def __init__(
        self, db: Database, body: Saturated, faults: list[Diagnostic], seed: int = 0
    ) -> None:
        self.db, self.graph = db, body.graph
        self.faults = faults
        self._code = Emitter(db, body, body.reals)
        self._regions = Regions(self._code)
        self._seed, self._unseeded = seed, 0

    def seed(self, stated: int | None) -> int:
        """One that is not stated rests on no name, so that renaming changes no result."""
        if stated is not None:
            return stated
        self._unseeded += 1
        digest = hashlib.sha256(f"{self._seed} {self._unseeded}".encode()).digest()
        return int.from_bytes(digest[:8], "little")

    def number(self, vertex: Vertex) -> float:
        value = float(self._row(vertex)[0])
        self._check_domain(vertex, value)
        return value

    def values(self, vertex: Vertex, shape: tuple[int, ...] | None, layout: str) -> Values:
        """`layout` says why an array must have that shape or, without one, why none will do."""
        found = self._values(vertex)
        if isinstance(found, Table) and found.shape != shape:
            wanted = (
                f"one value or {_shape(shape)}" if shape else "one value, `uniform` or `normal`"
            )
            message = f"{self._role(vertex)} must be {wanted}, but this is {_shape(found.shape)}"
            if shape and shape[::-1] == found.shape:
                layout += ", so transpose it"
            self.fault(Code.TYPE_MISMATCH, message, vertex, layout)
        self._check_domain(vertex, found)
        return found

    def pairs(self, vertex: Vertex, sources: int, targets: int) -> Table:
        highest: Sequence[Number] | None
        if self.graph.edges[vertex].rule is Rule.TABLE:
            stored = self._stored(vertex)
            table, highest = stored.table, stored.highest_pair
        else:
            row = self._row(vertex)
            table = _table(row, (*_lengths(self._code.type(vertex)), 2))
            highest = (max(row[::2]), max(row[1::2])) if len(table.shape) == 2 else None
        if highest is None:
            message = "`pairs` must be a list of (source, target), both whole numbers"
            hint = "write `[(0, 1), (2, 0)]`, or name a file whose array has two columns"
            raise self._error(Code.TYPE_MISMATCH, message, vertex, hint)
        hint = "each is counted from 0, at the start of its slice"
        if table.extremes[0] < 0:
            self.fault(Code.OUT_OF_RANGE, "a pair has a negative number", vertex, hint)
        for noun, most, size in zip(("source", "target"), highest, (sources, targets), strict=True):
            if most >= size:
                message = (
                    f"a pair has {noun} {most:,}, but the connection has {counted(size, noun)}"
                )
                self.fault(Code.OUT_OF_RANGE, message, vertex, hint)
        return table

    def fault(self, code: Code, message: str, vertex: Vertex, hint: str | None = None) -> None:
        self.faults.append(Diagnostic(code, message, self.graph.place(vertex), hint=hint))

    def _error(self, code: Code, message: str, vertex: Vertex, hint: str | None) -> DiagnosticError:
        return DiagnosticError(Diagnostic(code, message, self.graph.place(vertex), hint=hint))

    def _values(self, vertex: Vertex) -> Values:
        edge = self.graph.edges[vertex]
        if edge.rule is Rule.ARGUMENT:
            row, shape = self._row(vertex), _lengths(self._code.type(vertex))
            return _table(row, shape) if shape else float(row[0])
        detail: Generated = edge.detail
        given = {name: self.number(each) for name, each in detail.arguments.values.items()}
        if edge.rule is Rule.TABLE:
            table = replace(self._stored(vertex).table, scale=given.get("scale", 1.0))
            return table if table.shape else table.extremes[0]
        seed = self.seed(detail.arguments.seed)
        if detail.form != UNIFORM.name:
            return Normal(given["mean"], given["deviation"], seed)
        if given["low"] > given["high"]:
            self.fault(Code.OUT_OF_RANGE, "`low` is above `high`", vertex, "swap them")
        return Uniform(given["low"], given["high"], seed)

    def _stored(self, vertex: Vertex) -> Stored:
        path = self.graph.edges[vertex].detail.arguments.path
        stored = stored_table(self.db, path)
        if isinstance(stored, Stored):
            return stored
        message = f"`{PurePath(path).name}` cannot be read: {stored}"
        hint = "the path is relative to this file" if stored == Unreadable.MISSING else None
        raise self._error(Code.TYPE_MISMATCH, message, vertex, hint)

    def _row(self, vertex: Vertex) -> Sequence[Number]:
        """Literals are rounded once, straight into SI units, and need no code."""
        (source,), type_ = self.graph.edges[vertex].sources, in_si(self._code.type(vertex))
        row: list[Number] = []
        found = row if self._read_literals(source, type_, row) else self._run(vertex, type_)
        if not all(map(math.isfinite, found)):
            message = f"{self._role(vertex)} must be finite, which this is not"
            raise self._error(Code.OUT_OF_RANGE, message, vertex, None)
        return found

    def _read_literals(self, vertex: Vertex, type_: Type, row: list[Number]) -> bool:
        edge = self.graph.edges[vertex]
        match edge.rule, type_:
            case Rule.NUMBER, _ if (number := literals.value_as(edge.detail, type_)) is not None:
                row.append(number)
                return True
            case Rule.ARRAY, Array(element):
                return all(self._read_literals(each, element, row) for each in edge.sources)
            case Rule.TUPLE, Tuple(items):
                return all(map(self._read_literals, edge.sources, items, repeat(row)))
        return False

    def _run(self, vertex: Vertex, type_: Type) -> Sequence[Number]:
        code, place = self._code, self.graph.place(vertex)
        (region,) = self.graph.edges[vertex].regions
        with code.nested() as operations:
            self._regions.lower(region.edges)
            result = code.converted(region.results[0], type_)
        block = Block((), tuple(operations), (result,))
        structured = Function(place.declaration.name, place, (), type_, (), block)
        return evaluated(self.db, structured).row

    def _wanted(self, vertex: Vertex) -> Wanted:
        detail: Wanted | Generated = self.graph.edges[vertex].detail
        return detail.wanted if isinstance(detail, Generated) else detail

    def _role(self, vertex: Vertex) -> str:
        return self._wanted(vertex).expectation.role

    def _check_domain(self, vertex: Vertex, values: Values) -> None:
        wanted, (low, high) = self._wanted(vertex), extremes(values)
        declared, allowed = wanted.expectation.type, wanted.domain.value
        labels: tuple[Label, ...] = ()
        if not isinstance(declared, Quantity):
            return
        outside = [each for each in (low, high) if not wanted.domain.holds(each)]
        if (bounds := declared.bounds) and wanted.expectation.place:
            least, most = si_bounds(bounds, declared.unit)
            outside += [x for x in (low, high) if not least <= x <= most]
            outside += [high] * (high == most and not bounds.inclusive)
            allowed = f"in {bounds.low:g}..{'=' * bounds.inclusive}{bounds.high:g}"
            labels = (Label(wanted.expectation.place, "the range is stated here"),)
        if not outside:
            return
        verb = "is" if isinstance(values, float) else "can be"
        found, hint = f"this {verb} {_amount(outside[0], declared.unit)}", None
        if isinstance(values, Normal):
            found, hint = "a normal distribution has no bounds", "use `uniform`"
        message = f"{wanted.expectation.role} must be {allowed}, but {found}"
        place = self.graph.place(vertex)
        self.faults.append(Diagnostic(Code.OUT_OF_RANGE, message, place, labels, hint))


def _lengths(type_: Type) -> tuple[int, ...]:
    return (type_.length, *_lengths(type_.element)) if isinstance(type_, Array) else ()


def _table(row: Sequence[Number], shape: tuple[int, ...]) -> Table:
    return Table(Packed("d", array("d", row).tobytes()), shape)


def _shape(shape: tuple[int, ...]) -> str:
    return f"an array of {' by '.join(f'{each:,}' for each in shape)}"


def _amount(number: float, unit: Unit) -> str:
    own = f"{(number - float(unit.offset)) / float(unit.factor):g}"
    return f"{own} {show_unit(unit)}" if unit.powers else own
