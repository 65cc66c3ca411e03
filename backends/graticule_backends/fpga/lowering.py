"""Turns scalar code into a flow."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import cast

from graticule_analysis.ir.arithmetic import NumberFormat
from graticule_analysis.ir.dataflow import carried_values, initial_values
from graticule_analysis.ir.early_exit import early_exit
from graticule_analysis.ir.interpreter import failed_check
from graticule_analysis.ir.intervals import Interval, hull
from graticule_analysis.ir.model import (
    Block,
    Kind,
    Op,
    Operation,
    Value,
    buffer_of,
    kind_of,
)
from graticule_backends.backend import refuse
from graticule_backends.fpga import gates, words
from graticule_backends.fpga.builder import Builder, Carried
from graticule_backends.fpga.netlist import Net
from graticule_backends.fpga.operations import compute, concrete, concrete_cells, range_of, whole_of
from graticule_backends.fpga.source import Source, remark
from graticule_backends.fpga.storage import Bank, Store, Table, memory_for
from graticule_backends.fpga.timing import Fabric
from graticule_backends.fpga.words import Word, number
from graticule_language.diagnostics import Diagnostic
from graticule_language.query import Database
from graticule_language.types import BOOL, Direction

LONGEST_UNROLLED = 256  # passes of a loop, and cells of an array
_LONGEST_UNCOUNTED = 64  # passes, where their number depends on data
_LONGEST_BANK = 8  # cells, where loops are kept
_LONGEST_QUOTED = 40  # characters of an expression, in the comment on its wire
_MOST_WORK = 12_000  # operations, after unrolling


class TooLargeToUnrollError(Exception):
    pass


@dataclass(frozen=True, slots=True)
class Setting:
    """What all the kernels of a design have in common."""

    db: Database
    chip: str
    fabric: Fabric
    real: NumberFormat
    proved: Mapping[Value, Interval]
    checks: Mapping[Diagnostic, int]  # numbered from 1
    source: Source

    @property
    def failure_bits(self) -> int:
        return max(1, len(self.checks).bit_length())


class Lowering:
    """Raises ProgramError, and TooLargeToUnrollError only if it `unrolls`."""

    def __init__(self, setting: Setting, builder: Builder, unrolls: bool) -> None:
        self._setting, self._builder, self._unrolls = setting, builder, unrolls
        self.buffers: dict[Value, Bank | Store | Table] = {}
        self._words: dict[Value, Word] = {}
        self._makers: dict[Value, Operation] = {}
        self._work = 0

    def run(self, block: Block, arguments: Sequence[Word] = ()) -> list[Word]:
        self._setting.db.checkpoint()
        self._words.update(zip(block.parameters, arguments, strict=False))
        for operation in block.operations:
            self._spend(1)
            for value, word in zip(operation.results, self._results(operation), strict=False):
                self._makers[value] = operation
                self._words[value] = self._builder.keep(self._labelled(value, word))
        return [self._words[each] for each in block.results]

    def kinds(self, buffer: Value) -> list[Kind]:
        return concrete_cells(buffer, self._setting.real)

    def in_memory(self, buffer: Value, name: str, comment: str) -> Store:
        shape = buffer_of(buffer)
        kinds = {concrete(each, self._setting.real) for each in shape.pattern}
        proved = self._setting.proved.get(buffer) if len(kinds) == 1 else None
        within = proved or hull([*map(range_of, kinds)] or [Interval(0, 1)])
        return Store(memory_for(name, words.width_of(*within), shape.length, comment), within)

    def _spend(self, work: int) -> None:
        self._work += work
        if self._unrolls and self._work > _MOST_WORK:
            raise TooLargeToUnrollError

    def _kind(self, value: Value) -> Kind:
        return concrete(kind_of(value), self._setting.real)

    def _labelled(self, value: Value, word: Word) -> Word:
        word = words.narrowed(word, self._setting.proved.get(value))
        origin = self._makers[value].origin
        net, source = word.net, self._setting.source
        if net.value is None and not net.name and not net.comment:
            text, note = source.text_at(origin.place), remark(self._kind(value), origin.type)
            net.comment = f"{text}: {note}" if len(text) <= _LONGEST_QUOTED else note
            net.named("" if text.isidentifier() else source.name_at(origin.place), net.comment)
        return word

    def _results(self, operation: Operation) -> Sequence[Word]:
        setting, builder, op = self._setting, self._builder, operation.op
        operands = [self._words[each] for each in operation.operands if each not in self.buffers]
        match op:
            case Op.CONSTANT:
                return [number(whole_of(operation.attribute, self._kind(operation.results[0])))]
            case Op.ALLOCATE | Op.TABLE:
                self._declare(operation)
            case Op.LOAD:
                return [self._load(operation, operands[0])]
            case Op.STORE:
                self._store(operation, *operands)
            case Op.CHECK:
                failure = failed_check(operation.attribute, operation.origin.place)
                builder.check(operands[0].net, setting.checks[failure])
            case Op.SEND | Op.RECV:
                return self._transfer(operation, operands[0], operands[1:])
            case Op.IF:
                return self._branch(operands[0].net, *operation.blocks)
            case Op.FOR if self._is_unrolled(operation, *operands[:2]):
                return self._unrolled(operation, operands[0], operands[1], operands[2:])
            case Op.FOR | Op.LOOP:
                return self._loop(operation, operands)
            case _:
                return [self._arithmetic(operation, operands)]
        return ()

    def _arithmetic(self, operation: Operation, operands: Sequence[Word]) -> Word:
        setting, (result,) = self._setting, operation.results
        kinds = [self._kind(each) for each in operation.operands]
        proved = setting.proved.get(result)
        word = compute(operation.op, operands, kinds, self._kind(result), proved, setting.fabric)
        if word is None:
            what = f"`{operation.op.name.lower()}` in {remark(kinds[-1], BOOL)}"
            hint = "use plain `real`, and give every input a range, so that fixed point is inferred"
            refuse(operation.origin.place, f"`{setting.chip}` has no circuit for {what}", hint)
        return word

    def _declare(self, operation: Operation) -> None:
        (buffer,), origin = operation.results, operation.origin
        name = self._setting.source.name_at(origin.place) or "array"
        shape = buffer_of(buffer)
        comment = (
            remark(concrete(shape.pattern[0], self._setting.real), origin.type)
            if shape.pattern
            else ""
        )
        longest = LONGEST_UNROLLED if self._unrolls else _LONGEST_BANK
        if operation.op is Op.ALLOCATE and shape.length <= longest:
            self.buffers[buffer] = Bank(name, self.kinds(buffer), [None] * shape.length)
        elif operation.op is Op.ALLOCATE and buffer not in self.buffers:
            self.buffers[buffer] = self.in_memory(buffer, name, comment)
        elif buffer not in self.buffers:
            contents = list(map(whole_of, operation.attribute, self.kinds(buffer)))
            self.buffers[buffer] = Table(name, comment, contents or [0])

    def _load(self, operation: Operation, index: Word) -> Word:
        home, kind = self.buffers[operation.operands[0]], self._kind(operation.results[0])
        if isinstance(home, Bank):
            self._spend(len(home.reach(index)) // 2)
            return home.load(index, kind)
        word = home.load(index) if isinstance(home, Table) else self._builder.load(home, index)
        return words.wrapped(word, range_of(kind))

    def _store(self, operation: Operation, index: Word, word: Word) -> None:
        home, builder = self.buffers[operation.operands[0]], self._builder
        if isinstance(home, Bank):
            self._spend(len(home.reach(index)))
            home.store(index, word, self._kind(operation.operands[2]), builder.condition)
            for at in home.reach(index):
                builder.keep(home.cells[at] or word)
        else:
            builder.store(cast("Store", home), index, word)

    def _transfer(self, operation: Operation, port: Word, cells: Sequence[Word]) -> list[Word]:
        builder, is_send = self._builder, operation.op is Op.SEND
        kinds = tuple(map(self._kind, operation.operands[1:] if is_send else operation.results))
        row: list[Word] = []
        for at, stream in enumerate(builder.ports):
            is_alike = stream.kinds == kinds and (stream.direction is Direction.OUT) == is_send
            if is_alike and (is_meant := words.equal(port, number(at))).value != 0:
                with builder.when(is_meant):
                    if is_send:
                        builder.send(at, cells)
                    else:
                        new = stream.unpack(builder.receive(at))
                        row = [
                            words.select(is_meant, *x) for x in zip(new, row or new, strict=True)
                        ]
        return row or [number(0)] * len(operation.results)

    def _branch(self, condition: Net, if_true: Block, if_false: Block) -> list[Word]:
        if condition.value is not None:
            return self.run(if_true if condition.value else if_false)
        with self._builder.when(condition):
            first = self.run(if_true)
        with self._builder.when(gates.not_(condition)):
            second = self.run(if_false)
        return [words.select(condition, a, b) for a, b in zip(first, second, strict=True)]

    def _is_unrolled(self, loop: Operation, start: Word, stop: Word) -> bool:
        passes = stop.high - start.low
        is_counted = start.value is not None and stop.value is not None and not early_exit(loop)
        longest = LONGEST_UNROLLED if is_counted else _LONGEST_UNCOUNTED
        return passes <= (longest if self._unrolls else 1)

    def _unrolled(
        self, loop: Operation, start: Word, stop: Word, carried: list[Word]
    ) -> list[Word]:
        for index in map(number, range(start.low, stop.high)):
            self._spend(1)
            runs = gates.and_(gates.not_(words.less(index, start)), words.less(index, stop))
            with self._builder.when(runs):
                after = self.run(loop.blocks[0], [index, *carried])
            pairs = zip(after, carried, strict=True)
            carried = [self._builder.keep(words.select(runs, *pair)) for pair in pairs]
        return carried

    def _loop(self, loop: Operation, operands: Sequence[Word]) -> list[Word]:
        """The cells that it writes of arrays on wires are carried too."""
        (body,), counts = loop.blocks, int(loop.op is Op.FOR)
        firsts = operands[2 * counts :]
        carried = [self._carried(loop, at, first) for at, first in enumerate(firsts)]
        banks = self._banks_written(body)
        for buffer, bank in banks.items():
            proved = self._setting.proved.get(buffer) if len(set(bank.kinds)) == 1 else None
            for at, (cell, kind) in enumerate(zip(bank.cells, bank.kinds, strict=True)):
                within = proved or range_of(kind)
                carried.append(Carried(f"{bank.name}_{at}", remark(kind, BOOL), within, cell))
        exit_ = early_exit(loop) if counts else None

        def goes_on(own: Sequence[Word]) -> Net:
            return (
                words.equal(own[exit_.position], number(int(not exit_.when)))
                if exit_
                else gates.HIGH
            )

        def refill(cells: Sequence[Word]) -> None:
            rest = iter(cells)
            for bank in banks.values():
                bank.cells = list(islice(rest, len(bank.cells)))

        def one_pass(variables: list[Word]) -> tuple[Sequence[Word | None], Net]:
            refill(variables[counts + len(firsts) :])
            own = self.run(body, variables)
            return [*own, *(cell for bank in banks.values() for cell in bank.cells)], goes_on(own)

        if counts:
            start, stop = operands[:2]
            last = self._builder.count(start, stop, carried, goes_on(firsts), one_pass, "index")
        else:
            last = self._builder.loop("loop", carried, gates.HIGH, None, one_pass)
        refill(last[len(firsts) :])
        return last

    def _banks_written(self, body: Block) -> dict[Value, Bank]:
        fresh = {each.results[0] for each in body.walk() if each.op is Op.ALLOCATE}
        stored = (each.operands[0] for each in body.walk() if each.op is Op.STORE)
        homes = {each: self.buffers[each] for each in stored if each not in fresh}
        return {buffer: home for buffer, home in homes.items() if isinstance(home, Bank)}

    def _carried(self, loop: Operation, position: int, first: Word) -> Carried:
        (body,), setting = loop.blocks, self._setting
        parameter, following = carried_values(loop)[position], body.results[position]
        kind = self._kind(parameter)
        held = (parameter, *loop.results[position : position + 1])
        within = hull(setting.proved.get(each, range_of(kind)) for each in held)
        inner = (each for each in body.operations if following in each.results)
        makers = filter(None, (*inner, self._makers.get(initial_values(loop)[position])))
        for origin in (each.origin for each in makers):
            if name := setting.source.name_at(origin.place):
                return Carried(name, remark(kind, origin.type), within, first)
        return Carried("state", remark(kind, BOOL), within, first)
