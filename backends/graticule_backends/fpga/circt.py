"""Prints a netlist in CIRCT's `hw`, `comb` and `seq` dialects, with the Verilog's ports."""

from collections.abc import Iterator, Mapping
from typing import cast

from graticule_backends.fpga.names import CLOCK, RESET, Names, module_names, port_names
from graticule_backends.fpga.netlist import Gate, Instance, Memory, Module, Net
from graticule_backends.fpga.printing import HEADING, harmless, port_lines, remarked, timing_ports

_TIMING = {CLOCK: "!seq.clock", RESET: "i1"}
_PLAIN = {Gate.ADD: "add", Gate.SUB: "sub", Gate.AND: "and", Gate.OR: "or", Gate.XOR: "xor"}
_RELATIONS = {Gate.EQUAL: "eq", Gate.LESS: "ult", Gate.LESS_SIGNED: "slt"}
_SHIFTS = {Gate.SHIFT_LEFT: "shl", Gate.SHIFT_RIGHT: "shru", Gate.SHIFT_RIGHT_SIGNED: "shrs"}


def circt(top: Module) -> str:
    names = module_names(top)
    lines = [HEADING]
    for module in reversed(top.hierarchy):
        lines += ["", *_Printer(module, names).lines(is_top=module is top)]
    return "\n".join((*lines, ""))


class _Printer:
    """The body of a module is a graph, so a value may be used above its definition."""

    def __init__(self, module: Module, modules: Mapping[Module, str]) -> None:
        self._module, self._modules = module, modules
        self._ports = port_names(module)
        self._names = Names(self._ports.values())
        self._body: list[str] = []
        self._constants: dict[tuple[int, int], str] = {}
        self._count = 0
        self._values = {each: f"%{self._ports[each.name]}" for each in module.inputs}
        self._memories = {each: self._fresh(each.name) for each in module.memories}
        self._results = {
            (instance, port): self._fresh(f"{instance.name}_{port}")
            for instance in module.instances
            for port in instance.module.outputs
        }
        for net in module.nets:
            if net.value is not None:
                self._values[net] = self._constant(net.value, net.width)
            elif net.gate is Gate.OUTPUT:
                self._values[net] = self._results[cast("tuple[Instance, str]", net.detail)]
            elif net.gate is not Gate.INPUT:
                self._values[net] = self._fresh(net.name)

    def lines(self, is_top: bool) -> Iterator[str]:
        module = self._module
        for memory in module.memories:
            self._memory(memory)
        for net in module.nets:
            if net.gate not in (Gate.CONSTANT, Gate.INPUT, Gate.OUTPUT):
                self._body.append(remarked(f"{self._values[net]} = {self._gate(net)}", net.comment))
        for instance in module.instances:
            self._instance(instance)
        yield from (f"// {harmless(each)}".rstrip() for each in module.comment.splitlines())
        yield f"hw.module {'' if is_top else 'private '}@{self._modules[module]}("
        yield from self._header()
        yield ") {"
        yield from (f"  {each}" for each in self._body)
        yield f"  hw.output {self._typed(*module.outputs.values())}"
        yield "}"

    def _header(self) -> Iterator[str]:
        module = self._module
        ports = [(f"in %{name} : {_TIMING[name]}", "") for name in timing_ports(module)]
        ports += [(f"in {self._typed(each)}", each.comment) for each in module.inputs]
        ports += [
            (f"out {self._ports[wish]} : i{net.width}", module.remarks.get(wish, ""))
            for wish, net in module.outputs.items()
        ]
        yield from port_lines(ports)

    def _fresh(self, wish: str = "") -> str:
        self._count += 1
        return f"%{self._names.fresh(wish) if wish else self._count}"

    def _let(self, text: str) -> str:
        self._body.append(f"{(name := self._fresh())} = {text}")
        return name

    def _constant(self, value: int, width: int) -> str:
        if (value, width) not in self._constants:
            name = self._constants[value, width] = self._fresh(f"c{value:x}_i{width}")
            self._body.append(f"{name} = hw.constant {value} : i{width}")
        return self._constants[value, width]

    def _typed(self, *nets: Net) -> str:
        types = ", ".join(f"i{each.width}" for each in nets)
        return f"{', '.join(self._values[each] for each in nets)} : {types}"

    def _extension(self, net: Net, width: int, signed: bool) -> str:
        value, extra = self._values[net], width - net.width
        if signed:
            sign = self._let(f"comb.extract {value} from {net.width - 1} : (i{net.width}) -> i1")
            above = self._let(f"comb.replicate {sign} : (i1) -> i{extra}") if extra > 1 else sign
        else:
            above = self._constant(0, extra)
        return f"comb.concat {above}, {value} : i{extra}, i{net.width}"

    def _extended(self, net: Net, width: int, signed: bool) -> str:
        is_wider = width > net.width
        return self._let(self._extension(net, width, signed)) if is_wider else self._values[net]

    def _gate(self, net: Net) -> str:
        first, type_ = net.operands[0], f"i{net.width}"
        listed = ", ".join(self._values[each] for each in net.operands)
        match net.gate:
            case Gate.SLICE:
                return f"comb.extract {listed} from {net.detail} : (i{first.width}) -> {type_}"
            case Gate.CONCAT:
                return f"comb.concat {self._typed(*net.operands)}"
            case Gate.EXTEND:
                return self._extension(first, net.width, signed=True)
            case Gate.NOT:
                ones = self._constant((1 << net.width) - 1, net.width)
                return f"comb.xor {listed}, {ones} : {type_}"
            case Gate.MUX:
                return f"comb.mux {listed} : {type_}"
            case Gate.MULTIPLY:
                factors = [self._extended(each, net.width, signed=True) for each in net.operands]
                return f"comb.mul {', '.join(factors)} : {type_}"
            case Gate.REGISTER:
                return self._register(net, self._values[first])
            case Gate.READ:
                word = self._read(cast("Memory", net.detail), self._values[first])
                return self._register(net, self._let(word)) if net.operands[1:] else word
            case gate if gate in _RELATIONS:
                return f"comb.icmp {_RELATIONS[gate]} {listed} : i{first.width}"
            case gate if gate in _SHIFTS:
                return self._shift(net)
        return f"comb.{_PLAIN[net.gate]} {listed} : {type_}"

    def _shift(self, net: Net) -> str:
        """In `comb`, the value and the count have one width."""
        value, count = net.operands
        width = max(value.width, count.width)
        wide = self._extended(value, width, signed=net.gate is Gate.SHIFT_RIGHT_SIGNED)
        text = f"comb.{_SHIFTS[net.gate]} {wide}, {self._extended(count, width, False)} : i{width}"
        if width == net.width:
            return text
        return f"comb.extract {self._let(text)} from 0 : (i{width}) -> i{net.width}"

    def _register(self, net: Net, source: str) -> str:
        enable, reset = net.operands[1], ""
        if isinstance(net.detail, int):
            reset = f" reset %{RESET}, {self._constant(net.detail, net.width)}"
        if enable.value:
            return f"seq.compreg {source}, %{CLOCK}{reset} : i{net.width}"
        return f"seq.compreg.ce {source}, %{CLOCK}, {self._values[enable]}{reset} : i{net.width}"

    def _memory(self, memory: Memory) -> None:
        """A table is a constant array, filled up to a power of two, with its last word first."""
        name, shape = self._memories[memory], _shape(memory)
        if memory.write:
            address, data, enable = (self._values[each] for each in memory.write)
            port = f"{name}[{address}] = {data}, clock %{CLOCK} enable {enable}"
            self._body.append(f"seq.firmem.write_port {port} : {shape}")
            text = f"seq.firmem 0, 1, old, undefined : {shape}"
        else:
            words = [*(memory.contents or ())]
            words += [0] * ((1 << memory.address_bits) - len(words))
            listed = ", ".join(f"{each} : i{memory.width}" for each in reversed(words))
            text = f"hw.aggregate_constant [{listed}] : {shape}"
        self._body.append(remarked(f"{name} = {text}", memory.comment))

    def _read(self, memory: Memory, address: str) -> str:
        cell = f"{self._memories[memory]}[{address}]"
        if memory.write:
            return f"seq.firmem.read_port {cell}, clock %{CLOCK} : {_shape(memory)}"
        return f"hw.array_get {cell} : {_shape(memory)}, i{memory.address_bits}"

    def _instance(self, instance: Instance) -> None:
        inner, ports = instance.module, port_names(instance.module)
        inputs = [f"{name}: %{name} : {_TIMING[name]}" for name in timing_ports(inner)]
        inputs += [f"{ports[x.name]}: {self._typed(instance.inputs[x.name])}" for x in inner.inputs]
        outputs = ", ".join(f"{ports[wish]}: i{net.width}" for wish, net in inner.outputs.items())
        results = ", ".join(self._results[instance, wish] for wish in inner.outputs)
        head = f'hw.instance "{self._names.fresh(instance.name)}" @{self._modules[inner]}'
        line = f"{results} = {head}({', '.join(inputs)}) -> ({outputs})"
        self._body.append(remarked(line, instance.comment))


def _shape(memory: Memory) -> str:
    if memory.write:
        return f"<{max(2, memory.depth)} x {memory.width}>"
    return f"!hw.array<{1 << memory.address_bits}xi{memory.width}>"
