"""`--emit mlir`: a function, or the kernels of a system, in upstream dialects alone."""

from collections.abc import Iterable, Sequence
from itertools import cycle

from graticule_analysis.ir.arithmetic import ARITHMETIC, NumberFormat, format_of
from graticule_analysis.ir.model import (
    Buffer,
    Function,
    Kind,
    Op,
    Operation,
    Quire,
    Value,
    buffer_of,
    kind_of,
)
from graticule_backends.abi.cells import STACK_BYTES, Cells
from graticule_backends.backend import Job, System
from graticule_backends.headings import about
from graticule_backends.mlir.attributes import array, described, dictionary, module_head, string
from graticule_backends.mlir.cells import (
    Memory,
    bits_of,
    cell_bits,
    in_memory,
    in_register,
    is_supported,
)
from graticule_backends.mlir.facts import Facts
from graticule_backends.mlir.soft import CELLS, Helpers, element
from graticule_backends.mlir.text import Names, Ssa, Text, comment, function_text, literal
from graticule_backends.mlir.writer import Writer
from graticule_backends.soft import quires
from graticule_backends.soft.operations import helper_for
from graticule_language.formats import FLOAT64, Fixed, Integer, Posit
from graticule_language.types import (
    NOTHING,
    Cell,
    Direction,
    Type,
    holds_array,
    scalar_count,
    scalars,
)

# Upstream's lowerings call these, so a function of the source must not take their place.
_MATHS = "acos asin atan2 ceil copysign cos exp fabs floor fma log pow sin sincos sqrt tan"
_RUNTIME = "abort free malloc memcpy memmove memset puts"
_RESERVED = (*_RUNTIME.split(), *(x + suffix for x in _MATHS.split() for suffix in ("", "f")))


def upstream_module(job: Job) -> str:
    subject, module = job.subject, _Module(job.number)
    symbols = {each: module.symbols.fresh(each.name) for each in job.bodies}
    functions = []
    for function, symbol in symbols.items():
        written = _FunctionWriter(module, function, symbol, isinstance(subject, System)).lines()
        functions += ["", *(f"  {comment(line)}" for line in about(job, function)), *written[1:]]
    network = subject.network if isinstance(subject, System) else None
    code = subject.code if isinstance(subject, System) else (subject,)
    head = module_head(job.entry.name, network, [symbols[each] for each in code])
    declarations = [f"  {line}" for line in module.declarations]
    return "\n".join([*head, *declarations, *functions, *module.helpers.lines, "}"]) + "\n"


class _Module:
    def __init__(self, number: NumberFormat) -> None:
        self.number = number
        self.cells = Cells(number)
        self.symbols = Names(_RESERVED)
        self.helpers = Helpers(self.symbols)
        self.declarations: list[str] = []
        self._transfers: dict[str, str] = {}

    def carrier(self, kind: Kind) -> Kind:
        """A posit is held as its value, and a fixed-point number as its count of steps."""
        match format_of(kind, self.number):
            case Posit():
                return FLOAT64
            case Fixed():
                return Integer(8 * self.cells.in_register(kind).bytes, True)
        return kind

    def carried(self, value: float, kind: Cell) -> float:
        return value if is_supported(kind, self.number) else self.cells.held_value(value, kind)

    def stored(self, kinds: Iterable[Kind]) -> str:
        return in_memory(map(self.carrier, set(kinds)), self.number)

    def transfer(self, op: Op, cell: str) -> str:
        """The host's function that sends or receives a row of such cells."""
        wanted = f"grat_{op.name.lower()}_{cell}"
        if wanted not in self._transfers:
            symbol = self._transfers[wanted] = self.symbols.fresh(wanted)
            self.declarations.append(f"func.func private @{symbol}(i32, i32, memref<?x{cell}>)")
        return self._transfers[wanted]

    def table(self, name: str, buffer: Buffer, row: Sequence[float]) -> str:
        symbol, cell = self.symbols.fresh(name), self.stored(buffer.pattern)
        items = []
        for number, kind in zip(row, cycle(buffer.pattern)):
            value, carrier = self.carried(number, kind), self.carrier(kind)
            is_own = in_register(carrier, self.number) == cell
            items.append(literal(value if is_own else cell_bits(value, carrier, self.number), cell))
        type_ = Memory(symbol, cell, buffer.length).type
        self.declarations.append(
            f'memref.global "private" constant @{symbol} : {type_} = dense<{array(items)}>'
        )
        return symbol


class _FunctionWriter(Writer):
    """It is its own host. It makes no vectors, which are left to the user's passes."""

    def __init__(self, module: _Module, function: Function, symbol: str, is_kernel: bool) -> None:
        text = Text(Names())
        super().__init__(text, Facts(function.body), self, module.number, vector_bits=0)
        self._module = module
        self._function = function
        self._symbol = symbol
        self._node = text.fresh("i32", name="node") if is_kernel else None
        self._prologue: list[str] = []
        self._on_heap: list[Memory] = []
        self._stack_bytes = 0
        self._by_value: dict[Value, Ssa] = {}  # what each buffer of one scalar holds

    def lines(self) -> list[str]:
        function, text = self._function, self._text
        *buffers, output = function.body.parameters
        arguments = [f"{self._node.name}: i32"] if self._node else []
        for parameter, buffer in zip(function.parameters, buffers, strict=True):
            arguments.append(self._argument(parameter.name, parameter.type, buffer))
        returns = ""
        if _is_by_value(function.result):
            kinds = buffer_of(output).pattern
            result = self._by_value[output] = Ssa("", self._held(kinds[0]))
            said = dictionary(self._described(function.result, kinds), "grat.")
            returns = f" -> ({result.type} {said})"
        elif function.result != NOTHING:
            arguments.append(self._argument("result", function.result, output))
        self.block(function.body)
        for memory in self._on_heap:
            text.effect(f"memref.dealloc {memory.name} : {memory.type}")
        text.effect(
            f"return {self._by_value[output].name} : {result.type}" if returns else "return"
        )
        attributes = {"name": string(function.name)}
        if ports := list(map(self._port, range(len(function.ports)))):
            attributes["ports"] = array(f"\n      {dictionary(port)}" for port in ports)
        listed = ",".join(f"\n    {each}" for each in arguments) + "\n  " * bool(arguments)
        head = f"@{self._symbol}({listed}){returns} attributes {dictionary(attributes, 'grat.')}"
        return function_text(head.replace(", \n", ",\n"), self._prologue, text)

    def element(self, value: Value) -> str:
        return CELLS if isinstance(value.type, Quire) else self._held(kind_of(value))

    def value(self, value: Value, lanes: int = 0) -> Ssa:
        known, kind = self._facts.known(value), kind_of(value)
        if known is None:
            return self.scalars[value]
        if not isinstance(kind, Quire):
            return self._text.constant(self._module.carried(known, kind), self.element(value))
        length = self._module.cells.quire_buffer(kind).length
        cells = self._unsized(self._allocate("quire", "i64", length))
        return self._module.helpers.call(self._text, quires.clearer(length), [cells])

    def buffer(self, operation: Operation) -> Memory:
        buffer = buffer_of(operation.results[0])
        cell = self._module.stored(buffer.pattern)
        if operation.op is Op.ALLOCATE:
            return self._allocate("array", cell, buffer.length)
        symbol = self._module.table(f"{self._symbol}_table", buffer, operation.attribute)
        memory = Memory(self._text.fresh(cell, name="table").name, cell, buffer.length)
        self._prologue.append(f"{memory.name} = memref.get_global @{symbol} : {memory.type}")
        return memory

    def fail(self, check: Operation) -> None:
        self._text.effect(
            f"cf.assert {self._text.constant(False, 'i1').name}, {string(check.attribute)}"
        )

    def write(self, operation: Operation) -> None:
        op, operands, results = operation.op, operation.operands, operation.results
        if op is Op.LOAD and operands[0] in self._by_value:
            self.scalars[results[0]] = self._by_value[operands[0]]
        elif op is Op.STORE and operands[0] in self._by_value:
            self._by_value[operands[0]] = self.value(operands[2])
        elif op in (Op.SEND, Op.RECV):
            self._transfer(operation)
        elif op in ARITHMETIC and self._is_soft(operation):
            self.scalars[results[0]] = self._soft(operation)
        else:
            self.operation(operation)

    def _held(self, kind: Kind) -> str:
        return in_register(self._module.carrier(kind), self._number)

    def _described(self, type_: Type, kinds: Sequence[Kind]) -> dict[str, str]:
        """With the formats of the cells, over and over, where MLIR has no type for one."""
        if all(is_supported(kind, self._number) for kind in kinds):
            return described(type_)
        pattern = kinds if len(set(kinds)) > 1 else kinds[:1]
        names = (string(format_of(kind, self._number).name) for kind in pattern)
        return described(type_) | {"formats": array(names)}

    def _port(self, number: int) -> dict[str, str]:
        """Its cells are as its transfers have them, since a chip may have chosen their formats."""
        port = self._function.ports[number]
        op = Op.SEND if port.direction is Direction.OUT else Op.RECV
        rows = (
            [kind_of(value) for value in (*each.operands[1:], *each.results)]
            for each in self._function.body.walk()
            if each.op is op and self._facts.known(each.operands[0]) == number
        )
        entries = {"name": string(port.name), "direction": string(port.direction.value)}
        kinds: list[Kind] = next(rows, list(scalars(port.token)))
        return entries | self._described(port.token, kinds)

    def _argument(self, name: str, type_: Type, buffer: Value) -> str:
        layout = buffer_of(buffer)
        if _is_by_value(type_):
            value = self._text.fresh(self._held(layout.pattern[0]), name=name)
            self._by_value[buffer], declared = value, f"{value.name}: {value.type}"
        else:
            cell = self._module.stored(layout.pattern)
            memory = Memory(self._text.fresh(cell, name=name).name, cell, layout.length)
            self.memories[buffer], declared = memory, f"{memory.name}: {memory.type}"
        attributes = {"name": string(name)} | self._described(type_, layout.pattern)
        return f"{declared} {dictionary(attributes, 'grat.')}"

    def _allocate(self, name: str, cell: str, length: int) -> Memory:
        memory = Memory(self._text.fresh(cell, name=name).name, cell, length)
        size = length * bits_of(cell) // 8
        if fits := self._stack_bytes + size <= STACK_BYTES:
            self._stack_bytes += size
        else:
            self._on_heap.append(memory)
        self._prologue.append(
            f"{memory.name} = memref.{'alloca' if fits else 'alloc'}() : {memory.type}"
        )
        return memory

    def _unsized(self, memory: Memory) -> Ssa:
        type_ = f"memref<?x{memory.element}>"
        return self._text.pure(f"memref.cast {memory.name} : {memory.type} to {type_}", type_)

    def _transfer(self, operation: Operation) -> None:
        assert self._node is not None
        port, *sent = operation.operands
        row = [*sent, *operation.results]
        token = self._allocate("token", self._module.stored(map(kind_of, row)), len(row))
        for cell, value in enumerate(sent):
            self.accesses.store(token, cell, self.value(value))
        symbol, cells = self._module.transfer(operation.op, token.element), self._unsized(token)
        operands = f"{self._node.name}, {self.value(port).name}, {cells.name}"
        self._text.effect(f"func.call @{symbol}({operands}) : (i32, i32, {cells.type}) -> ()")
        for cell, value in enumerate(operation.results):
            self.scalars[value] = self.accesses.load(token, cell, self.element(value))

    def _is_soft(self, operation: Operation) -> bool:
        values = (*operation.operands, *operation.results)
        is_upstream = all(is_supported(kind_of(each), self._number) for each in values)
        return not is_upstream and operation.op is not Op.SELECT

    def _soft(self, operation: Operation) -> Ssa:
        helper, resized = helper_for(operation, self._number), self.arithmetic.resized
        assert helper is not None
        operands = [
            resized(self.value(value), element(wanted.sort), wanted.sort.is_signed)
            for value, wanted in zip(operation.operands, helper.parameters, strict=True)
        ]
        result = self._module.helpers.call(self._text, helper, operands)
        return resized(result, self.element(operation.results[0]))


def _is_by_value(type_: Type) -> bool:
    return scalar_count(type_) == 1 and not holds_array(type_)
