"""Prints a netlist as Verilog-2005."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import cast

from graticule_backends.fpga.gates import signed_value
from graticule_backends.fpga.names import CLOCK, RESET, Names, module_names, port_names
from graticule_backends.fpga.netlist import WIRING, Gate, Instance, Memory, Module, Net, is_state
from graticule_backends.fpga.printing import HEADING, harmless, port_lines, remarked, timing_ports

_INFIX = {
    Gate.ADD: "+",
    Gate.SUB: "-",
    Gate.AND: "&",
    Gate.OR: "|",
    Gate.XOR: "^",
    Gate.EQUAL: "==",
    Gate.LESS: "<",
    Gate.SHIFT_LEFT: "<<",
    Gate.SHIFT_RIGHT: ">>",
}
# A signed operation turns unsigned inside a larger expression, so each has a wire of its own.
_ALONE = (Gate.MULTIPLY, Gate.SHIFT_RIGHT_SIGNED, Gate.READ, Gate.OUTPUT, Gate.REGISTER)
_LONGEST_INLINE = 60
_WIDTH = 100


def verilog(top: Module) -> str:
    names = module_names(top)
    lines = [
        HEADING,
        "`default_nettype none",
        "/* verilator lint_off DECLFILENAME */",
    ]
    for module in reversed(top.hierarchy):
        lines += ["", *_Printer(module, names).lines()]
    return "\n".join((*lines, "", "`default_nettype wire", "")).replace("\n\n\n", "\n\n")


def part_names(top: Module) -> Mapping[Memory | Instance, str]:
    """What the top module's instances and memories are printed as."""
    return _Printer(top, module_names(top)).parts


def span(width: int) -> str:
    return f"[{width - 1}:0] " if width > 1 else ""


def comment_lines(text: str) -> list[str]:
    lines = (textwrap.wrap(harmless(line), _WIDTH - 3) or [""] for line in text.splitlines())
    return [f"// {each}".rstrip() for wrapped in lines for each in wrapped]


def _wrapped(line: str) -> list[str]:
    return textwrap.wrap(line, _WIDTH, subsequent_indent=" " * 8, break_long_words=False)


class _Printer:
    def __init__(self, module: Module, modules: Mapping[Module, str]) -> None:
        self._module, self._modules = module, modules
        self._ports = port_names(module)
        self._names = Names((*self._ports.values(), *modules.values()))
        self._sink = self._names.fresh("unused")
        parts: list[Memory | Instance] = [*module.memories, *module.instances]
        self.parts = {each: self._names.fresh(each.name) for each in parts}
        self._wires = {each: self._ports[each.name] for each in module.inputs}
        self._texts: dict[Net, str] = {}  # what each computes
        self._read_bits: dict[Net, int] = {}
        self._name_nets()

    def _name_nets(self) -> None:
        module = self._module
        uses = Counter(module.outputs.values())
        uses.update(each for memory in module.memories for each in memory.write or ())
        uses.update(each for instance in module.instances for each in instance.inputs.values())
        self._read_bits = dict.fromkeys(uses, -1)
        indexed = set()
        for net in module.nets:
            uses.update(net.operands)
            if net.gate in (Gate.SLICE, Gate.EXTEND):
                indexed.add(net.operands[0])
            mask = (1 << net.width) - 1 << cast("int", net.detail) if net.gate is Gate.SLICE else -1
            for each in net.operands:
                self._read_bits[each] = self._read_bits.get(each, 0) | mask
        for net in module.nets:
            if net.gate is Gate.INPUT:
                continue
            if not is_state(net) and net.gate is not Gate.OUTPUT:
                self._texts[net] = self._expression(net)
            is_shared = uses[net] > 1 and net.gate not in WIRING
            is_long = len(self._texts.get(net, "")) > _LONGEST_INLINE and net.value is None
            if net.name or net.gate in _ALONE or net in indexed or is_shared or is_long:
                wish = net.name or f"{'r' if is_state(net) else 'w'}{len(self._wires)}"
                self._wires[net] = self._names.fresh(wish)

    def _whole(self, net: Net) -> str:
        return self._wires.get(net) or self._texts[net]

    def _operand(self, net: Net) -> str:
        is_atom = net in self._wires or net.gate in WIRING
        return self._whole(net) if is_atom else f"({self._texts[net]})"

    def _expression(self, net: Net) -> str:
        own = [self._operand(each) for each in net.operands]
        match net.gate:
            case Gate.CONSTANT:
                return _literal(net)
            case Gate.SLICE:
                return _select(own[0], cast("int", net.detail), net.width)
            case Gate.CONCAT:
                return f"{{{', '.join(own)}}}"
            case Gate.EXTEND:
                width = net.operands[0].width
                sign = own[0] if width == 1 else _select(own[0], width - 1, 1)
                return f"{{{{{net.width - width}{{{sign}}}}}, {own[0]}}}"
            case Gate.NOT:
                return f"~{own[0]}"
            case Gate.MUX:
                return f"{own[0]} ? {own[1]} : {own[2]}"
            case Gate.LESS_SIGNED:
                return f"$signed({own[0]}) < $signed({own[1]})"
            case Gate.MULTIPLY:
                return f"$signed({own[0]}) * $signed({own[1]})"
            case Gate.SHIFT_RIGHT_SIGNED:
                return f"$signed({own[0]}) >>> {own[1]}"
            case Gate.READ:
                return f"{self.parts[cast('Memory', net.detail)]}[{self._whole(net.operands[0])}]"
        return f"{own[0]} {_INFIX[net.gate]} {own[1]}"

    def lines(self) -> Iterator[str]:
        module = self._module
        yield from comment_lines(module.comment)
        yield from self._header()
        for memory in module.memories:
            yield from self._memory(memory)
        for net, name in self._wires.items():
            if net.gate is not Gate.INPUT and net not in self._texts:
                word = "reg " if is_state(net) else "wire"
                yield remarked(f"    {word} {span(net.width)}{name};", net.comment)
        yield ""
        for net, name in self._wires.items():
            if net in self._texts:
                *first, last = _wrapped(f"    wire {span(net.width)}{name} = {self._texts[net]};")
                yield from (*first, remarked(last, net.comment))
        for instance in module.instances:
            yield from self._instance(instance)
        yield from self._clocked()
        yield ""
        for wish, net in module.outputs.items():
            yield from _wrapped(f"    assign {self._ports[wish]} = {self._whole(net)};")
        if unused := ", ".join(self._unused()):
            yield from _wrapped(f"    wire {self._sink} = &{{1'b0, {unused}}};")
        yield "endmodule"

    def _header(self) -> Iterator[str]:
        module = self._module
        ports = [(f"input  wire {each}", "") for each in timing_ports(module)]
        ports += [
            (f"input  wire {span(x.width)}{self._wires[x]}", x.comment) for x in module.inputs
        ]
        ports += [
            (f"output wire {span(net.width)}{self._ports[wish]}", module.remarks.get(wish, ""))
            for wish, net in module.outputs.items()
        ]
        yield f"module {self._modules[module]} ("
        yield from port_lines(ports)
        yield ");"

    def _memory(self, memory: Memory) -> Iterator[str]:
        name, width = self.parts[memory], memory.width
        if memory.write:
            style = '"block", no_rw_check' if memory.is_block else '"distributed"'
            yield f"    (* ram_style = {style} *)"
        else:
            yield f'    (* rom_style = "{"block" if memory.is_block else "logic"}" *)'
        depth = max(2, memory.depth)
        yield remarked(f"    reg  {span(width)}{name} [0:{depth - 1}];", memory.comment)
        if memory.contents is not None:
            words = (f"{name}[{at}]={width}'h{word:x};" for at, word in enumerate(memory.contents))
            # Yosys takes a time that grows with the square of the length of a block.
            for line in textwrap.wrap(" ".join(words), _WIDTH - 22, break_long_words=False):
                yield f"    initial begin {line} end"

    def _instance(self, instance: Instance) -> Iterator[str]:
        inner, ports = instance.module, port_names(instance.module)
        joined = {each: each for each in timing_ports(inner)}
        joined |= {ports[x.name]: self._whole(instance.inputs[x.name]) for x in inner.inputs}
        wanted = {
            net.detail[1]: name
            for net, name in self._wires.items()
            if isinstance(net.detail, tuple) and net.detail[0] is instance
        }
        yield ""
        for wish, net in inner.outputs.items():
            if wish not in wanted:
                wanted[wish] = self._names.fresh(f"unused_{instance.name}_{wish}")
                yield f"    wire {span(net.width)}{wanted[wish]};"
            joined[ports[wish]] = wanted[wish]
        yield remarked(f"    {self._modules[inner]} {self.parts[instance]} (", instance.comment)
        for number, (name, text) in enumerate(joined.items(), 1):
            yield f"        .{name}({text}){',' * (number < len(joined))}"
        yield "    );"

    def _clocked(self) -> Iterator[str]:
        """A block for each enable."""
        groups: dict[Net, list[str]] = {}
        resets: dict[Net, list[str]] = {}
        for memory in self._module.memories:
            if memory.write:
                address, data, enable = memory.write
                line = f"{self.parts[memory]}[{self._whole(address)}] <= {self._whole(data)};"
                groups.setdefault(enable, []).append(line)
        for net in filter(is_state, self._module.nets):
            name, (source, enable) = self._wires[net], net.operands
            value = self._expression(net) if net.gate is Gate.READ else self._whole(source)
            groups.setdefault(enable, []).append(f"{name} <= {value};")
            if net.gate is Gate.REGISTER and net.detail is not None:
                resets.setdefault(enable, []).append(f"{name} <= {net.width}'d{net.detail};")
        for enable, lines in groups.items():
            yield from ("", f"    always @(posedge {CLOCK}) begin")
            yield from _guarded(None if enable.value else self._whole(enable), lines)
            yield from _guarded(RESET, resets.get(enable, []))
            yield "    end"

    def _unused(self) -> Iterator[str]:
        """Bits that are dropped on purpose, which a linter is told of by name."""
        for net, name in self._wires.items():
            mask = self._read_bits.get(net, 0)
            if not mask:
                yield name
            elif mask > 0:
                for is_read, run in groupby(range(net.width), lambda at: mask >> at & 1):  # noqa: B023
                    if not is_read:
                        places = list(run)
                        yield _select(name, places[0], len(places))


def _guarded(condition: str | None, lines: list[str]) -> Iterator[str]:
    if condition is None:
        yield from (f"        {each}" for each in lines)
    elif len(lines) == 1:
        yield f"        if ({condition}) {lines[0]}"
    elif lines:
        yield f"        if ({condition}) begin"
        yield from (f"            {each}" for each in lines)
        yield "        end"


def _select(name: str, low: int, width: int) -> str:
    return f"{name}[{low}]" if width == 1 else f"{name}[{low + width - 1}:{low}]"


def _literal(net: Net) -> str:
    is_plain = net.width <= 8 or cast("int", signed_value(net)) in range(100_000)
    return f"{net.width}'d{net.value}" if is_plain else f"{net.width}'h{net.value:x}"
