"""Translates a body into a routine that counts its steps, and returns whenever it has to wait."""

from graticule_analysis.ir.interpreter import TURNS_BETWEEN_PAUSES
from graticule_analysis.ir.model import (
    WAITING,
    Block,
    Function,
    Op,
    Operation,
    Value,
    buffer_of,
    scalar_of,
)
from graticule_backends.abi.cells import Cells
from graticule_backends.abi.kernels import HEADER, TOKEN_CELL, Event, Frame, Site, token_cells
from graticule_backends.cpu.kinds import in_memory
from graticule_backends.cpu.translator import Arena, Memory, Translator
from graticule_backends.cpu.writer import I32, I64, POINTER, Kind, Module, Operand, integer
from graticule_language.places import Place

_SITE, _PORT = 8, 12


def write_resumable(module: Module, name: str, function: Function, cells: Cells) -> Frame:
    return _ResumableTranslator(module, name, function, cells).write()


class _ResumableTranslator(Translator):
    """Code between two places where it can be resumed is a stretch. A value is saved in the state
    only once a later stretch turns out to use it."""

    def __init__(self, module: Module, name: str, function: Function, cells: Cells) -> None:
        super().__init__(module.routine(name, I32, [POINTER]), function, cells)
        self._arena = Arena(HEADER.size + token_cells(function) * TOKEN_CELL)
        self._state = self.routine.parameters[0]
        self._steps = self.routine.variable(I64, self.routine.load(I64, self._state))
        self._prologue = self.routine.position
        self._sites: list[Site] = []
        self._resumptions: dict[int, str] = {}
        self._stretch = 0
        self._definitions: dict[Value, tuple[int, int]] = {}  # the stretch and the position
        self._saved: dict[Value, Operand] = {}

    def write(self) -> Frame:
        routine, dispatch, start = self.routine, self.routine.label(), self.routine.label()
        routine.jump(dispatch)
        routine.start(start)
        offsets = []
        for parameter in self.function.body.parameters:
            offset, self.buffers[parameter] = self._reserve_buffer(parameter)
            offsets.append(offset)
        self.translate()
        self._return(Site(Event.ENDED, self.function.place))

        routine.start(dispatch)
        site, over = routine.load(I32, routine.offset(self._state, _SITE)), routine.label()
        targets = {0: start, **self._resumptions}
        cases = " ".join(f"i32 {number}, label %{label}" for number, label in targets.items())
        routine.do(f"switch {site}, label %{over} [{cases}]")
        routine.start(over)
        routine.finish(integer(Event.ENDED, I32))
        return Frame(self._arena.size, tuple(offsets), tuple(self._sites))

    def allocate(self, buffer: Value) -> Memory:
        return self._reserve_buffer(buffer)[1]

    def check(self, operation: Operation, condition: Operand) -> None:
        with self.routine.returning(condition, when=False):
            self._return(Site(Event.FAILED, operation.origin.place, operation.attribute))

    def define(self, value: Value, operand: Operand) -> None:
        super().define(value, operand)
        self._definitions[value] = self._stretch, self.routine.position

    def use(self, value: Value) -> Operand:
        operand = super().use(value)
        stretch, position = self._definitions.get(value, (self._stretch, 0))
        if stretch == self._stretch:
            return operand
        if value not in self._saved:
            self._saved[value] = self._address(self._arena.reserve(TOKEN_CELL))
            with self.routine.back_at(position):
                self.routine.store(operand, self._saved[value])
        return self.routine.load(operand.kind, self._saved[value])

    def after_join(self, operation: Operation) -> None:
        if any(each.op in WAITING for each in operation.walk()):
            self._stretch += 1

    def block(self, block: Block, place: Place) -> None:
        routine = self.routine
        left = routine.binary("sub", routine.read(self._steps), integer(block.steps))
        routine.assign(self._steps, left)
        with routine.returning(routine.compare("icmp sge", left, integer(0)), when=False):
            self._return(Site(Event.SPENT, place))
        super().block(block, place)

    def operation(self, operation: Operation) -> None:
        match operation.op:
            case Op.SEND:
                for cell, value in enumerate(operation.operands[1:]):
                    self.routine.store(self.to_memory(value), self._token(cell))
                self._wait(Event.SEND, operation)
            case Op.RECV:
                self._wait(Event.RECV, operation)
                for cell, value in enumerate(operation.results):
                    kind = Kind(in_memory(self.cells, scalar_of(value)))
                    loaded = self.routine.load(kind, self._token(cell))
                    self.define(value, self.from_memory(loaded, value))
            case Op.LOOP:
                self._loop(operation)
            case _:
                super().operation(operation)

    def _loop(self, operation: Operation) -> None:
        routine, (block,) = self.routine, operation.blocks
        carried, turns = self.variables(block.parameters), self._address(self._arena.reserve(4))
        self.assign(carried, operation.operands)
        head, onward = routine.label(), routine.label()
        routine.enter(head)
        self._stretch += 1
        self.read(block.parameters, carried)
        self.block(block, operation.origin.place)

        turn = routine.binary("add", routine.load(I32, turns), integer(1, I32))
        turn = routine.binary("urem", turn, integer(TURNS_BETWEEN_PAUSES, I32))
        routine.store(turn, turns)
        routine.leave_unless(routine.compare("icmp eq", turn, integer(0, I32)), onward)
        self._suspend(Site(Event.PAUSED, operation.origin.place))
        routine.enter(onward)
        self.assign(carried, block.results)
        routine.jump(head)
        # Whatever follows the loop is never reached, but needs a block to stand in.
        routine.start(routine.label())
        self._stretch += 1

    def _wait(self, event: Event, operation: Operation) -> None:
        port = self.use(operation.operands[0])
        self.routine.store(port, self.routine.offset(self._state, _PORT))
        self._suspend(Site(event, operation.origin.place))

    def _suspend(self, site: Site) -> None:
        self._return(site)
        label = self._resumptions[len(self._sites)] = self.routine.label()
        self.routine.start(label)
        self._stretch += 1

    def _return(self, site: Site) -> None:
        routine = self.routine
        self._sites.append(site)
        routine.store(routine.read(self._steps), self._state)
        routine.store(integer(len(self._sites), I32), routine.offset(self._state, _SITE))
        routine.finish(integer(site.event, I32))

    def _token(self, cell: int) -> Operand:
        return self.routine.offset(self._state, HEADER.size + cell * TOKEN_CELL)

    def _reserve_buffer(self, buffer: Value) -> tuple[int, Memory]:
        width = self.cells.width(buffer_of(buffer))
        offset = self._arena.reserve(width * buffer_of(buffer).length)
        return offset, Memory(self._address(offset), width)

    def _address(self, offset: int) -> Operand:
        """Computed on entry, so that every stretch can use it."""
        with self.routine.back_at(self._prologue):
            return self.routine.offset(self._state, offset)
