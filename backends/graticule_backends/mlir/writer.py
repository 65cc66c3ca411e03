"""Writes a scalar body. What is not upstream MLIR, such as a port, is left to a host."""

import math
from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar, cast

from graticule_analysis.ir.arithmetic import NumberFormat, format_of
from graticule_analysis.ir.early_exit import EarlyExit, early_exit
from graticule_analysis.ir.model import Block, Op, Operation, Value, kind_of
from graticule_backends.mlir.arithmetic import Arithmetic
from graticule_backends.mlir.cells import Memory, bits_of, in_memory, in_register
from graticule_backends.mlir.facts import LINEAR, Facts
from graticule_backends.mlir.memory import Accesses, Cell, lanes_for
from graticule_backends.mlir.text import Ssa, Text, assignments, listing
from graticule_backends.mlir.vectors import FEWEST_LANES, REDUCTIONS, VectorLoop, vector_loop
from graticule_language.formats import Integer
from graticule_language.types import Scalar

_ENDLESS = 2**63 - 1
_Side = TypeVar("_Side")


class Host(Protocol):
    def buffer(self, operation: Operation) -> Memory:
        """For an ALLOCATE or a TABLE, when it is first used."""

    def fail(self, check: Operation) -> None:
        """Writes what happens when its condition is false."""

    def write(self, operation: Operation) -> None:
        """Any operation, by `Writer.operation` unless it is the host's own."""


class Writer:
    def __init__(
        self, text: Text, facts: Facts, host: Host, number: NumberFormat, vector_bits: int
    ) -> None:
        self.arithmetic = Arithmetic(text, number)
        self.accesses = Accesses(text, self.arithmetic, vector_bits)
        self.scalars: dict[Value, Ssa] = {}  # in a vector loop, the first lane of an address
        self.memories: dict[Value, Memory] = {}
        self._text = text
        self._facts = facts
        self._host = host
        self._number = number
        self._vector_bits = vector_bits
        self._vectors: dict[Value, Ssa] = {}
        self._varying: frozenset[Value] = frozenset()
        self._lanes = 0

    def block(self, block: Block) -> None:
        for operation in block.operations:
            self._host.write(operation)

    def element(self, value: Value) -> str:
        return in_register(kind_of(value), self._number)

    def value(self, value: Value, lanes: int = 0) -> Ssa:
        if (known := self._facts.known(value)) is not None:
            return self._text.constant(known, self.element(value), lanes)
        if not lanes:
            return self.scalars[value]
        if value in self._varying:
            return self._vectors[value]
        return self._broadcast(self.scalars[value], lanes)

    def cell(self, value: Value) -> Cell:
        known = self._facts.known(value)
        return self.scalars[value] if known is None else int(known)

    def memory(self, buffer: Value) -> Memory:
        if buffer not in self.memories:
            self.memories[buffer] = self._host.buffer(self._facts.definitions[buffer])
        return self.memories[buffer]

    def operation(self, operation: Operation) -> None:
        operands, varying = operation.operands, self._varying
        lanes = 0 if varying.isdisjoint(operands) else self._lanes
        match operation.op:
            case Op.CONSTANT | Op.ALLOCATE | Op.TABLE:
                pass  # written where they are first used
            case Op.LOAD:
                place = self.memory(operands[0]), self.cell(operands[1])
                loaded = self.accesses.load(*place, self.element(operation.results[0]), lanes)
                self._bind(operation.results, [loaded])
            case Op.STORE:
                place = self.memory(operands[0]), self.cell(operands[1])
                self.accesses.store(*place, self.value(operands[2], lanes))
            case Op.CHECK:
                failed = self.arithmetic.negated(self.value(operands[0]))
                self._text.effect(f"scf.if {failed.name} {{")
                with self._text.region(0):
                    self._host.fail(operation)
            case Op.IF:
                self._if(operation)
            case Op.FOR:
                self._bind(operation.results, self._counted(operation))
            case Op.LOOP:
                self._endless(operation)
            case _:
                self._compute(operation, lanes)
                if lanes and self._may_be_address(operation):
                    self._compute(operation, 0)

    def forever(self, carried: Sequence[Ssa] = ()) -> list[Ssa]:
        """Opens an endless loop, and gives the carried values within it."""
        bounds = (self._text.constant(each, "index") for each in (0, _ENDLESS, 1))
        return self.open_loop(self._text.fresh("index", name="pass"), *bounds, carried=carried)[0]

    def branch(
        self,
        condition: Ssa,
        results: Sequence[Ssa],
        sides: Sequence[_Side],
        write: Callable[[_Side], Sequence[Ssa]],
    ) -> None:
        types = f" -> ({listing(results)[1]})" if results else ""
        self._text.effect(f"scf.if {condition.name}{types} {{", results)
        for count, side in enumerate(sides, 1):
            with self._text.region(None, "}" if count == len(sides) else "} else {"):
                self.yield_(write(side))

    def _may_be_address(self, operation: Operation) -> bool:
        if operation.op not in LINEAR or operation.results[0].type is not Scalar.INT:
            return False
        return all(
            x in self.scalars or self._facts.known(x) is not None for x in operation.operands
        )

    def _compute(self, operation: Operation, lanes: int) -> None:
        operands = [self.value(each, lanes) for each in operation.operands]
        known = self._facts.known(operation.operands[-1])
        self._bind(operation.results, [self.arithmetic.compute(operation, operands, known)])

    def _bind(self, values: Sequence[Value], written: Sequence[Ssa]) -> None:
        for value, each in zip(values, written, strict=True):
            (self._vectors if each.lanes else self.scalars)[value] = each

    def _broadcast(self, scalar: Ssa, lanes: int) -> Ssa:
        vector = scalar._replace(lanes=lanes)
        text = f"vector.broadcast {scalar.name} : {scalar.type} to {vector.type}"
        return self._text.pure(text, scalar.element, lanes)

    def _alike(self, models: Sequence[Ssa]) -> list[Ssa]:
        return [self._text.fresh(each.element, each.lanes) for each in models]

    def yield_(self, values: Sequence[Ssa]) -> None:
        if values:
            self._text.effect("scf.yield {} : {}".format(*listing(values)))

    def _if(self, operation: Operation) -> None:
        def side(block: Block) -> list[Ssa]:
            self.block(block)
            return [self.value(each) for each in block.results]

        results = [self._text.fresh(self.element(each)) for each in operation.results]
        has_else = results or operation.blocks[1].operations
        blocks = operation.blocks if has_else else operation.blocks[:1]
        self.branch(self.value(operation.operands[0]), results, blocks, side)
        self._bind(operation.results, results)

    def open_loop(
        self, index: Ssa, *bounds: Ssa, carried: Sequence[Ssa]
    ) -> tuple[list[Ssa], list[Ssa]]:
        """The carried values within it, and its results."""
        within, results = self._alike(carried), self._alike(carried)
        head = "scf.for {} = {} to {} step {}".format(*(each.name for each in (index, *bounds)))
        if carried:
            head += f" iter_args({assignments(within, carried)}) -> ({listing(carried)[1]})"
        self._text.effect(f"{head} {{" if index.element == "index" else f"{head} : i32 {{", results)
        return within, results

    def _endless(self, loop: Operation) -> None:
        (body,) = loop.blocks
        self._bind(body.parameters, self.forever([self.value(each) for each in loop.operands]))
        with self._text.region(math.inf):
            self.block(body)
            self.yield_([self.value(each) for each in body.results])

    def _counted(self, loop: Operation) -> list[Ssa]:
        carried = [self.value(each, self._lanes) for each in loop.operands[2:]]
        if (exit_ := early_exit(loop)) is not None:
            return self._while(loop, exit_, carried)
        rounds = self._facts.bounds(loop)
        if self._vector_bits and not self._lanes and (plan := vector_loop(loop, self._facts)):
            return self._vectorised(loop, plan, carried)
        start, stop = map(self.value, loop.operands[:2])
        return self._for(loop, start, stop, 1, None if rounds is None else len(rounds), carried)

    def _for(
        self,
        loop: Operation,
        start: Ssa,
        stop: Ssa,
        step: int,
        trips: int | None,
        carried: Sequence[Ssa],
    ) -> list[Ssa]:
        text, (body,) = self._text, loop.blocks
        index = text.fresh("i32", name="i")
        bounds = start, stop, text.constant(step, "i32")
        within, results = self.open_loop(index, *bounds, carried=carried)
        self._bind(body.parameters, [index, *within])
        with text.region(trips):
            if step > 1:
                lanes = self._broadcast(index, step), text.lane_numbers(step)
                self._bind(body.parameters[:1], [self.arithmetic.apply("arith.addi", *lanes)])
            self.block(body)
            self.yield_([self.value(each, self._lanes) for each in body.results])
        return results

    def _vectorised(self, loop: Operation, plan: VectorLoop, carried: list[Ssa]) -> list[Ssa]:
        """The widest vectors first, then narrower ones, and scalars for the last few rounds."""
        text, rounds = self._text, plan.rounds
        bits = min(bits_of(in_memory([kind_of(each)], self._number)) for each in plan.accessed)
        while rounds:
            is_long = len(rounds) >= FEWEST_LANES
            lanes = lanes_for(len(rounds), bits, self._vector_bits) if is_long else 1
            trips = len(rounds) // lanes
            start, stop = (text.constant(rounds.start + x, "i32") for x in (0, trips * lanes))
            rounds = rounds[trips * lanes :]
            if not is_long:
                return self._for(loop, start, stop, 1, trips, carried)
            partial = [
                text.constant(0, each.element, lanes)
                if op in (Op.ADD, Op.BIT_XOR)
                else self._broadcast(each, lanes)
                for op, each in zip(plan.reductions, carried, strict=True)
            ]
            outer, self.scalars = self.scalars, dict(self.scalars)
            self._varying, self._lanes = plan.varying, lanes
            partial = self._for(loop, start, stop, lanes, trips, partial)
            self._varying, self._lanes, self.scalars = frozenset(), 0, outer
            carried = list(map(self._reduced, plan.reductions, loop.results, partial, carried))
        return carried

    def _reduced(self, op: Op, result: Value, partial: Ssa, first: Ssa) -> Ssa:
        name = REDUCTIONS[op][not cast("Integer", format_of(kind_of(result))).signed]
        operands = f"{partial.name}, {first.name} : {partial.type} into {first.type}"
        return self._text.pure(f"vector.reduction <{name}>, {operands}", first.element)

    def _while(self, loop: Operation, exit_: EarlyExit, carried: Sequence[Ssa]) -> list[Ssa]:
        text, arithmetic, (body,) = self._text, self.arithmetic, loop.blocks
        first, stop = [self.value(loop.operands[0]), *carried], self.value(loop.operands[1])
        before, within, results = self._alike(first), self._alike(first), self._alike(first)
        names, types = listing(before)
        text.effect(
            f"scf.while ({assignments(before, first)}) : ({types}) -> ({types}) {{", results
        )
        with text.region(None, "} do {"):
            flag = before[1 + exit_.position]
            is_open = arithmetic.negated(flag) if exit_.when else flag
            goes_on = arithmetic.apply(
                "arith.andi", arithmetic.compare("slt", before[0], stop), is_open
            )
            text.effect(f"scf.condition({goes_on.name}) {names} : {types}")
        text.effect(f"^bb0({', '.join(f'{each.name}: {each.type}' for each in within)}):")
        with text.region(None):
            self._bind(body.parameters, within)
            self.block(body)
            following = arithmetic.apply("arith.addi", within[0], text.constant(1, "i32"))
            self.yield_([following, *map(self.value, body.results)])
        return results[1:]
