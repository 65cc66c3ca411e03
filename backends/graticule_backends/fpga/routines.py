"""Functions and kernels as flows. A function is a kernel that answers each call for ever."""

from collections.abc import Sequence
from dataclasses import dataclass

from graticule_analysis.ir.model import Function, Kind, Value, buffer_of
from graticule_backends.backend import ARGUMENTS, RESULT
from graticule_backends.fpga import gates, words
from graticule_backends.fpga.builder import Builder
from graticule_backends.fpga.flow import Flow
from graticule_backends.fpga.lowering import LONGEST_UNROLLED, Lowering, Setting
from graticule_backends.fpga.netlist import Net
from graticule_backends.fpga.operations import bits_of, concrete_cells
from graticule_backends.fpga.source import declared
from graticule_backends.fpga.storage import Bank, Store
from graticule_backends.fpga.streams import Stream
from graticule_backends.fpga.words import Word, number
from graticule_language.types import Direction


@dataclass(frozen=True, eq=False)
class Routine:
    code: Function
    ports: tuple[Stream, ...]
    is_function: bool = False


def function_routine(code: Function, setting: Setting) -> Routine:
    """A large array travels a cell a beat, on its way to or from a memory."""

    def stream(name: str, direction: Direction, buffers: Sequence[Value]) -> Stream:
        kinds = [kind for each in buffers for kind in concrete_cells(each, setting.real)]
        parts = [(each.name, each.type) for each in code.parameters]
        is_serial = any(buffer_of(each).length > LONGEST_UNROLLED for each in buffers)
        own = parts if direction is Direction.IN else [(name, code.result)]
        return Stream(name, direction, tuple(own), tuple(kinds), is_serial)

    *inputs, output = code.body.parameters
    ports = stream("args", Direction.IN, inputs), stream("result", Direction.OUT, [output])
    return Routine(code, ports, is_function=True)


def flow_of(routine: Routine, setting: Setting, unrolls: bool) -> Flow:
    builder = Builder(routine.ports, setting.failure_bits)
    lowering = Lowering(setting, builder, unrolls)

    def answer(_: list[Word]) -> tuple[Sequence[Word], Net]:
        _call(routine, builder, lowering)
        return (), gates.HIGH

    if routine.is_function:
        builder.loop("call", (), gates.HIGH, None, answer)
    else:
        lowering.run(routine.code.body)
    return builder.finish()


def _call(routine: Routine, builder: Builder, lowering: Lowering) -> None:
    code, (arguments, result) = routine.code, routine.ports
    *inputs, output = code.body.parameters
    cells = iter(() if arguments.is_serial else arguments.unpack(builder.receive(ARGUMENTS)))
    for parameter, buffer in zip(code.parameters, inputs, strict=True):
        name, kinds = parameter.name, lowering.kinds(buffer)
        if arguments.is_serial:
            store = lowering.in_memory(buffer, name, declared(name, parameter.type))
            lowering.buffers[buffer] = store
            _stream(builder, store, ARGUMENTS, kinds)
        else:
            lowering.buffers[buffer] = Bank(name, kinds, [next(cells) for _ in kinds])
    home: Store | Bank = Bank("result", result.kinds, [None] * len(result.kinds))
    if result.is_serial:
        home = lowering.in_memory(output, "result", declared("result", code.result))
    lowering.buffers[output] = home
    lowering.run(code.body)
    if isinstance(home, Store):
        _stream(builder, home, RESULT, result.kinds)
    else:
        builder.send(RESULT, [each or number(0) for each in home.cells])


def _stream(builder: Builder, store: Store, port: int, kinds: Sequence[Kind]) -> None:
    """Fills a memory from the arguments, or empties one into the result."""

    def move(variables: list[Word]) -> tuple[Sequence[Word], Net]:
        if port == ARGUMENTS:
            beat = gates.resize(builder.receive(port), max(map(bits_of, kinds), default=1))
            builder.store(store, variables[0], words.of_bits(beat))
        else:
            builder.send(port, [builder.load(store, variables[0])])
        return (), gates.HIGH

    builder.count(number(0), number(len(kinds)), (), gates.HIGH, move, f"{store.memory.name}_beat")
