"""Scalar code that keeps what a check must see and a back end need not."""

from dataclasses import replace

from graticule_analysis.checks.precision import has_range
from graticule_analysis.ir.model import Block, Function, Op, Operation, Origin, Value, type_of
from graticule_analysis.ir.rewriting import rewritten
from graticule_analysis.ir.scalarize import scalarize
from graticule_analysis.precision.claims import Claim, Inlined, Literal
from graticule_language.diagnostics import Diagnostic
from graticule_language.elaborate.declarations import elaborate
from graticule_language.hypergraph import Rule
from graticule_language.places import Place
from graticule_language.query import Database
from graticule_language.types import INT, Quantity, Type, leaves, scalar_count

_MOST_SCALARS = 4096  # in a value that is marked, since each becomes an operand


def with_claims(db: Database, structured: Function) -> Function | Diagnostic:
    """Each declared range that a value takes on becomes a `Claim`."""
    return scalarize(db, _Marker(db, with_literals=False).function(structured, None), True)


def with_literals(db: Database, structured: Function) -> Function | Diagnostic:
    """Constants stay as written, so that rounding and folding them counts as error.

    It stands for code that is folded in the format analysed, which a float32 build's is not.
    Not beside multivectors, whose expansions depend on which coefficients are constant.
    """
    if _has_multivectors(structured, set()):
        return scalarize(db, structured, True)
    return scalarize(db, _Marker(db, with_literals=True).function(structured, None), True)


def _has_multivectors(function: Function, seen: set[Function]) -> bool:
    seen.add(function)
    for operation in function.body.walk():
        parts = (leaf for each in operation.results for leaf in leaves(type_of(each)))
        if any(isinstance(each, Quantity) and not each.form.is_real for each in parts):
            return True
        callee = operation.attribute if operation.op is Op.CALL else None
        if callee and callee not in seen and _has_multivectors(callee, seen):
            return True
    return False


class _Marker:
    def __init__(self, db: Database, with_literals: bool) -> None:
        self._db = db
        self._with_literals = with_literals
        self._copies: dict[tuple[Function, Place | None], Function] = {}

    def function(self, function: Function, call: Place | None) -> Function:
        if (function, call) not in self._copies:
            body = self._block(function.body, call)
            body = _literals_first(body, call) if self._with_literals else body
            self._copies[function, call] = replace(function, body=body)
        return self._copies[function, call]

    def _block(self, block: Block, call: Place | None) -> Block:
        places = {} if self._with_literals else self._written_places(block)
        operations = []
        for old in block.operations:
            place, blocks = old.origin.place, tuple(self._block(x, call) for x in old.blocks)
            new = replace(old, origin=Inlined(place, old.origin.type, call), blocks=blocks)
            if old.op is Op.CALL:
                new = replace(new, attribute=self.function(old.attribute, call or place))
            operations.append(new)
            if old.op in (Op.CONVERT, Op.CONSTANT) and not self._with_literals:
                (result,) = old.results
                held = type_of(result)
                if has_range(held) and scalar_count(held) <= _MOST_SCALARS:
                    claim = Claim(places.get(result, place), held, call)
                    operations += _at_no_port(Op.SEND, old.results, (), claim)
        return replace(block, operations=tuple(operations))

    def _written_places(self, block: Block) -> dict[Value, Place]:
        """Where each argument of a call is written, which its conversion does not record."""
        places: dict[Value, Place] = {}
        for each in block.operations:
            if each.op is Op.CALL and any(has_range(type_of(x)) for x in each.operands):
                graph = elaborate(self._db, each.origin.place.declaration).graph
                for _, edge in graph.with_rule(Rule.CALL):
                    if edge.span == each.origin.place.span:
                        written = map(graph.place, edge.sources)
                        places.update(zip(each.operands, written, strict=False))
        return places


def _at_no_port(
    op: Op, operands: tuple[Value, ...], results: tuple[Value, ...], origin: Origin
) -> list[Operation]:
    port = Value(INT)
    return [
        Operation(Op.CONSTANT, (), (port,), origin, (-1,)),
        Operation(op, (port, *operands), results, origin),
    ]


def _literals_first(body: Block, call: Place | None) -> Block:
    """Equal constants become one value, so that equal expressions are still seen to be equal."""
    values: dict[tuple[object, object], Value] = {}
    opening: list[Operation] = []

    def change(old: Operation) -> list[Operation]:
        if old.op is not Op.CONSTANT or not _is_literal(held := type_of(old.results[0])):
            return [old]
        if (held, old.attribute) not in values:
            values[held, old.attribute] = value = Value(held)
            origin = Literal(old.origin.place, held, call, old.attribute)
            opening.extend(_at_no_port(Op.RECV, (), (value,), origin))
        return [Operation(Op.COPY, (values[held, old.attribute],), old.results, old.origin)]

    rest = rewritten(body.operations, change)
    return replace(body, operations=(*opening, *rest))


def _is_literal(type_: Type) -> bool:
    is_real = all(isinstance(each, Quantity) and each.form.blades for each in leaves(type_))
    return is_real and 0 < scalar_count(type_) <= _MOST_SCALARS
