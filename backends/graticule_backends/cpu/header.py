"""The C header that describes an object."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from graticule_analysis.ir.model import Function
from graticule_analysis.systems.network import Network
from graticule_backends.cpu.cells import Cells
from graticule_backends.cpu.exports import Entry, escaped, symbol
from graticule_backends.cpu.resumable import Event, Frame
from graticule_backends.cpu.streams import Stream, signature_streams
from graticule_backends.cpu.translator import checks
from graticule_language.display import show_type
from graticule_language.types import Scalar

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
    frame: Frame
    processes: tuple[int, ...]  # the nodes that run it


def function_header(name: str, function: Function, cells: Cells, scratch_bytes: int) -> str:
    owners = [*(parameter.name for parameter in function.parameters), None]
    arguments = [
        (_argument_name(owner, stream), stream, "const " if owner else "")
        for owner, group in zip(owners, signature_streams(function), strict=True)
        for stream in group
    ]
    names = _distinct(label for label, _, _ in arguments)
    about = [f"`{name}`, with reals as {cells.number.name}. Each pointer is to these values:", ""]
    pointers = []
    for label, (_, stream, const) in zip(names, arguments, strict=True):
        about.append(f"  {label}{''.join(f'[{n}]' for n in stream.shape)}: {_contents(stream)}")
        pointers.append(f"{const}{cells.c_type(stream.scalar)} *{label}")
    about += ["", "A result may be in the very place of an argument, but may not overlap in part."]
    about += _failures(function)
    lines = _comment(about)
    if scratch_bytes:
        pointers.append("void *scratch")
        lines += _comment(["The size of `scratch`. Calls that run at once each need their own."])
        lines.append(f"#define GRAT_SCRATCH_BYTES_{escaped(name)} {scratch_bytes}")
    descriptions = {
        Entry.CALL: "One call.",
        Entry.BATCH: "`count` calls. The values of each argument lie end to end.",
        Entry.PLANAR: "`count` calls. Scalar k of value i is at [k * count + i].",
    }
    for entry, description in descriptions.items():
        parameters = pointers if entry is Entry.CALL else ["int64_t count", *pointers]
        prototype = f"int32_t {symbol(entry.value, name)}({', '.join(parameters) or 'void'});"
        lines += ["", *_comment([description]), prototype]
    return _guarded(name, lines)


def system_header(network: Network, kernels: Sequence[ExportedKernel], cells: Cells) -> str:
    real = "f32" if cells.size(Scalar.REAL) == 4 else "f64"
    lines = [
        "#ifndef GRAT_KERNEL_TYPES",
        "#define GRAT_KERNEL_TYPES",
        "typedef union { double f64; float f32; int32_t i32; bool flag; } grat_cell;",
        *_comment(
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
        "",
        *_comment([f"The kernels of `{network.name}`. A real is in a cell's `{real}`."]),
    ]
    for kernel in kernels:
        lines += ["", *_comment(_about_kernel(network, kernel))]
        lines.append(f"#define GRAT_STATE_BYTES_{escaped(kernel.name)} {kernel.frame.size}")
        lines.append(f"int32_t {symbol('resume', kernel.name)}(grat_kernel *state);")
    return _guarded(network.name, lines)


def _about_kernel(network: Network, kernel: ExportedKernel) -> Iterator[str]:
    yield f"`{kernel.function.name}`"
    for number, port in enumerate(kernel.function.ports):
        yield f"  port {number}: {port.direction.value} {port.name}: {show_type(port.token)}"
    for process in (network.processes[number] for number in kernel.processes):
        channels = [network.channels[each.channel] for each in process.connections]
        wiring = (
            each.name if each.port else f"{each.name} depth {each.depth}" for each in channels
        )
        yield f"  node {process.name}({', '.join(wiring)})"
    for number, site in enumerate(kernel.frame.sites, 1):
        if site.event is Event.FAILED:
            yield f"  site {number}: {site.message}"


def _failures(function: Function) -> list[str]:
    found = [f"  {n}: {check.attribute}" for n, check in enumerate(checks(function), 1)]
    if not found:
        return ["Every call returns 0."]
    return [
        "A call returns 0, or the number of a check that failed. Then only the results before the",
        "failing element have been written.",
        *found,
    ]


def _contents(stream: Stream) -> str:
    blades = f" as {', '.join(stream.blades)}" if stream.blades else ""
    return show_type(stream.leaf) + blades


def _argument_name(owner: str | None, stream: Stream) -> str:
    """Prefixed, since a parameter may be called `double` or `errno`."""
    return escaped("_".join([f"in_{owner}" if owner else "out", *map(str, stream.path)]))


def _distinct(names: Iterable[str]) -> list[str]:
    taken: dict[str, None] = {}
    for name in names:
        while name in taken:
            name += "_"
        taken[name] = None
    return list(taken)


def _comment(lines: Iterable[str]) -> list[str]:
    safe = [re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)", " ", line) for line in lines]
    if len(safe) == 1:
        return [f"/* {safe[0]} */"]
    return ["/*", *(f" * {line}".rstrip() for line in safe), " */"]


def _guarded(name: str, body: Sequence[str]) -> str:
    guard = f"GRAT_HEADER_{escaped(name)}"
    lines = [
        "/* Generated by Graticule. Link with the object beside this file, and with -lm. */",
        f"#ifndef {guard}\n#define {guard}\n",
        "#include <stdbool.h>\n#include <stdint.h>\n",
        '#ifdef __cplusplus\nextern "C" {\n#endif\n',
        *body,
        "\n#ifdef __cplusplus\n}\n#endif\n#endif\n",
    ]
    return "\n".join(lines)
