"""The C header that describes an object, and the C file that can take its place."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from graticule_analysis.ir.model import Function
from graticule_analysis.systems.network import Network
from graticule_backends.abi.cells import Cells
from graticule_backends.abi.kernels import Event, Frame
from graticule_backends.abi.streams import Stream
from graticule_backends.c.interface import Entry, Interface
from graticule_backends.c.names import escaped, symbol
from graticule_backends.c.soft import MEMBERS
from graticule_backends.c.text import Lines, comment
from graticule_backends.soft.conversions import is_encoded
from graticule_language.display import show_type, show_unit
from graticule_language.formats import Fixed
from graticule_language.types import Cell, Scalar, scalars

_ENTRIES = {
    Entry.CALL: "One call.",
    Entry.BATCH: "`count` calls. The values of each argument lie end to end.",
    Entry.PLANAR: "`count` calls. Scalar k of value i is at [k * count + i].",
}
_EVENTS = {
    Event.ENDED: "it has ended",
    Event.SEND: "the token is for `port`; resume once it is taken",
    Event.RECV: "put the next token of `port` in place, then resume",
    Event.PAUSED: "it gives way to others; resume at any time",
    Event.FAILED: "the check at `site` failed, which ends it",
    Event.SPENT: "`steps` ran out, which ends it",
}


@dataclass(frozen=True, slots=True)
class ExportedKernel:
    name: str
    function: Function
    documentation: str
    frame: Frame
    processes: tuple[int, ...]  # the nodes that run it


def function_header(interface: Interface) -> str:
    about = about_function(interface)
    about += ["", "A result may be in the very place of an argument, but may not overlap in part."]
    lines = Lines()
    lines.lines += comment([*about, *_failures(interface.function)])
    if interface.scratch_bytes:
        lines.remark(
            "The size of `scratch`, aligned as by malloc. Calls at once each need their own."
        )
        lines.add(f"#define GRAT_SCRATCH_BYTES_{escaped(interface.name)} {interface.scratch_bytes}")
    for entry, description in _ENTRIES.items():
        lines.paragraph()
        lines.remark(description)
        lines.add(f"{interface.prototype(entry)};")
    return guarded(interface.name, lines.lines)


def about_function(interface: Interface) -> list[str]:
    function = interface.function
    parameters = ", ".join(f"{each.name}: {show_type(each.type)}" for each in function.parameters)
    about = [f"fn {interface.name}({parameters}) -> {show_type(function.result)}"]
    about += _paragraph(interface.documentation)
    about += ["", f"Reals are {interface.cells.number.name}. Each pointer is to these values:"]
    for pointer in interface.pointers:
        shape = "".join(f"[{length}]" for length in pointer.stream.shape)
        about.append(f"  {pointer.name}{shape}: {_contents(pointer.stream)}")
    return about + encodings([each.stream.scalar for each in interface.pointers], interface.cells)


def system_header(network: Network, kernels: Sequence[ExportedKernel], cells: Cells) -> str:
    real = MEMBERS[cells.in_memory(Scalar.REAL)]
    ports = (port for kernel in kernels for port in kernel.function.ports)
    about = [f"The kernels of `{network.name}`. A real is in a cell's `{real}`."]
    about += encodings([kind for port in ports for kind in scalars(port.token)], cells)
    lines = [*kernel_types(), "", *comment(about)]
    for kernel in kernels:
        lines += ["", *comment(about_kernel(network, kernel))]
        lines.append(f"#define GRAT_STATE_BYTES_{escaped(kernel.name)} {kernel.frame.size}")
        lines.append(f"int32_t {symbol('resume', kernel.name)}(grat_kernel *state);")
    return guarded(network.name, lines)


def kernel_types() -> list[str]:
    return [
        "#ifndef GRAT_KERNEL_TYPES",
        "#define GRAT_KERNEL_TYPES",
        "typedef union {",
        *(f"    {sort.value} {member};" for sort, member in MEMBERS.items()),
        "} grat_cell;",
        *comment(
            [
                "The start of a kernel's state, which is followed by a token: a grat_cell for each",
                "of its scalars. Zero the state, set `steps`, and resume it after each event.",
            ]
        ),
        "typedef struct { int64_t steps; int32_t site; int32_t port; } grat_kernel;",
        "#define GRAT_TOKEN(state) ((grat_cell *)((grat_kernel *)(state) + 1))",
        "enum grat_event {",
        *(
            f"    GRAT_{event.name} = {event.value}, /* {text} */"
            for event, text in _EVENTS.items()
        ),
        "};",
        "#endif",
    ]


def about_kernel(network: Network, kernel: ExportedKernel) -> Iterator[str]:
    yield f"kernel {kernel.function.name}"
    yield from _paragraph(kernel.documentation)
    yield ""
    yield from about_ports(kernel.function)
    for process in (network.processes[number] for number in kernel.processes):
        channels = [network.channels[each.channel] for each in process.connections]
        wiring = (
            each.name if each.port else f"{each.name} depth {each.depth}" for each in channels
        )
        yield f"  node {process.name}({', '.join(wiring)})"
    for number, site in enumerate(kernel.frame.sites, 1):
        if site.event is Event.FAILED:
            yield f"  site {number}: {site.message}"


def about_ports(function: Function) -> Iterator[str]:
    for number, port in enumerate(function.ports):
        yield f"  port {number}: {port.direction.value} {port.name}: {show_type(port.token)}"


def encodings(kinds: Sequence[Cell], cells: Cells) -> list[str]:
    """How to read the integers that stand for reals."""
    found = {cells.format(kind): cells.c_type(kind) for kind in kinds}
    return [
        f"A {of.name} is stored in {c_type}, as "
        + (f"its value times 2^{of.fraction}." if isinstance(of, Fixed) else "its bits.")
        for of, c_type in found.items()
        if is_encoded(of)
    ]


def _failures(function: Function) -> list[str]:
    found = [f"  {n}: {check.attribute}" for check, n in function.checks().items()]
    if not found:
        return ["Every call returns 0."]
    return [
        "A call returns 0, or the number of a check that failed. Then only the results before the",
        "failing element have been written.",
        *found,
    ]


def _contents(stream: Stream) -> str:
    if not stream.blades:
        return show_type(stream.leaf)
    blades = (
        f"{blade} [{show_unit(unit)}]" if unit.plain.powers else blade
        for blade, unit in zip(stream.blades, stream.units, strict=True)
    )
    return f"{show_type(stream.leaf)} as {', '.join(blades)}"


def _paragraph(text: str) -> list[str]:
    return ["", *text.split("\n")] if text else []


def guarded(name: str, body: Sequence[str]) -> str:
    guard = f"GRAT_HEADER_{escaped(name)}"
    lines = [
        "/* Generated by Graticule. Link with the object or C file beside this one, and -lm. */",
        f"#ifndef {guard}\n#define {guard}\n",
        "#include <stdbool.h>\n#include <stdint.h>\n",
        '#ifdef __cplusplus\nextern "C" {\n#endif\n',
        *body,
        "\n#ifdef __cplusplus\n}\n#endif\n#endif\n",
    ]
    return "\n".join(lines)
