"""Where each value of a scalar body comes from, and who uses it."""

from collections import defaultdict
from typing import NamedTuple

from graticule_analysis.ir.dataflow import read_by
from graticule_analysis.ir.model import Block, Op, Operation, Value
from graticule_language.types import Scalar

LINEAR = frozenset((Op.ADD, Op.SUB, Op.MUL))
_DEEPEST = 32


class Linear(NamedTuple):
    """An int as a sum of multiples of other values, and a constant."""

    terms: dict[Value, int]
    constant: int

    def plus(self, other: "Linear", factor: int) -> "Linear":
        terms = dict(self.terms)
        for value, multiple in other.terms.items():
            terms[value] = terms.get(value, 0) + factor * multiple
        return Linear(terms, self.constant + factor * other.constant)


class Facts:
    def __init__(self, body: Block) -> None:
        self.definitions: dict[Value, Operation] = {}
        # A block's owner uses the block's results.
        self.users: defaultdict[Value, list[Operation]] = defaultdict(list)
        self._forms: dict[Value, Linear] = {}
        for operation in body.walk():
            self.definitions.update(dict.fromkeys(operation.results, operation))
            for value in read_by(operation):
                self.users[value].append(operation)

    def known(self, value: Value) -> float | None:
        operation = self.definitions.get(value)
        return operation.attribute if operation and operation.op is Op.CONSTANT else None

    def bounds(self, loop: Operation) -> range | None:
        start, stop = map(self.known, loop.operands[:2])
        return None if start is None or stop is None else range(int(start), int(stop))

    def linear(self, value: Value, depth: int = 0) -> Linear:
        if value not in self._forms:
            self._forms[value] = self._linear(value, depth) or Linear({value: 1}, 0)
        return self._forms[value]

    def _linear(self, value: Value, depth: int) -> Linear | None:
        if (known := self.known(value)) is not None:
            return Linear({}, int(known))
        operation = self.definitions.get(value)
        if not operation or operation.op not in LINEAR or value.type is not Scalar.INT:
            return None
        if depth == _DEEPEST:
            return None
        a, b = (self.linear(each, depth + 1) for each in operation.operands)
        if operation.op is not Op.MUL:
            return a.plus(b, 1 if operation.op is Op.ADD else -1)
        if a.terms and b.terms:
            return None
        return Linear({}, 0).plus(*((a, b.constant) if a.terms else (b, a.constant)))
