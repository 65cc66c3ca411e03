"""Says at the source what the device cannot do, or would not allow of a module's text."""

from graticule_analysis.ir.arithmetic import NumberFormat, format_of
from graticule_analysis.ir.model import Function, Op, Quire
from graticule_analysis.selection.transform import kinds_in, values_of
from graticule_backends.backend import fail, refuse
from graticule_backends.errors import ProgramError
from graticule_backends.mlir.cells import is_supported
from graticule_backends.xdna2.module import Module
from graticule_backends.xdna2.objects import buffer_bytes
from graticule_backends.xdna2.reader.device import Device, read_device
from graticule_backends.xdna2.reader.limits import BYTES, CORE, Violation, violations
from graticule_language.diagnostics import Code, Diagnostic
from graticule_language.places import Place

_HINT = "use smaller tokens or arrays or shallower channels, or share the work among more nodes"


def refuse_unknown_kinds(code: Function, number: NumberFormat) -> None:
    """A user's own chip of this family may list any format. Raises ProgramError."""
    for value, operation in values_of(code):
        for kind in [value.type] if isinstance(value.type, Quire) else kinds_in(value):
            if not is_supported(kind, number):
                name = f"`{format_of(kind, number).name}`"
                need = "exact accumulation" if isinstance(kind, Quire) else name
                message = f"this needs {need}, which cannot be compiled for an AI Engine"
                place = operation.origin.place if operation else code.place
                refuse(place, message, "use ints, `bfloat16` or `float32`")


def refuse_vast_data(code: Function, number: NumberFormat) -> None:
    """What a core could never hold is not worth writing out cell by cell. Raises ProgramError."""
    tables = (each for each in code.body.walk() if each.op is Op.TABLE)
    found = [(x.results[0], "this constant", x.origin.place) for x in tables]
    names = [*((f"`{x.name}`", x.place) for x in code.parameters), ("the result", code.place)]
    found += [(value, *named) for value, named in zip(code.body.parameters, names, strict=False)]
    for value, name, place in found:
        if (size := buffer_bytes(value, number)) > (limit := CORE.has[BYTES]):
            message = f"{name} takes {size:,} bytes, and a core has {limit:,}"
            fail(Code.RESOURCE_EXCEEDED, place, message, _HINT)


def verified(module: Module, has_npu2_limits: bool) -> Device:
    """Raises ProgramError."""
    device = read_device(module.text)
    found = [
        Diagnostic(Code.RESOURCE_EXCEEDED, each.message, _place(module, each), hint=_HINT)
        for each in violations(device)
        if has_npu2_limits or not each.is_limit
    ]
    if found:
        # Replicated nodes would repeat one finding.
        raise ProgramError({each.place: each for each in reversed(found)}.values())
    return device


def _place(module: Module, violation: Violation) -> Place:
    design = module.design
    if violation.fifo:
        return design.fifos[module.symbols.index(violation.fifo)].place
    cores = (each.code.place for each in design.cores if each.tile == violation.tile)
    return next(cores, design.place)
