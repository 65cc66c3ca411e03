"""What a kernel would need of a GPU, from its scalar code and the chip's settings."""

from collections.abc import Collection, Mapping

from graticule_analysis.ir.cost import cost, cost_varies
from graticule_analysis.ir.dataflow import uses
from graticule_analysis.ir.model import Block, Buffer, Op, Operation, Value, kind_of
from graticule_backends.abi.cells import Cells
from graticule_backends.abi.streams import Layout
from graticule_backends.c.interface import Pointer
from graticule_backends.gpu.plan import Plan, value_bytes
from graticule_language.chips import Chip
from graticule_language.prose import counted

REGISTER_BYTES = 4
_ADDRESSING = 16  # registers for the count, the element and pointers
_SLOW_OPERATION = 8  # a division, root or library function, in multiplications


def registers(body: Block, cells: Cells, elsewhere: Collection[Operation] = ()) -> int:
    """For the most values that are live at once. A load waits until its first use."""
    return _ADDRESSING + _pressure(body, cells, {*elsewhere}, set())


def _pressure(block: Block, cells: Cells, elsewhere: set[Operation], free: set[Value]) -> int:
    def words(value: Value) -> int:
        if value in free or isinstance(value.type, Buffer):
            return 0
        return -(-cells.in_register(kind_of(value)).bytes // REGISTER_BYTES)

    born, last = dict.fromkeys(block.parameters, 0), dict[Value, int]()
    loads, inner = set[Value](), []
    for at, operation in enumerate(block.operations):
        if operation.op is Op.CONSTANT or operation in elsewhere:
            free.update(operation.results)
        for value in () if operation in elsewhere else uses([operation]):
            last[value] = at
            if value in loads:
                born.setdefault(value, at)
        if operation.op is Op.LOAD:
            loads.update(operation.results)
        else:
            born.update(dict.fromkeys(operation.results, at))
        nested = () if operation in elsewhere else operation.blocks
        inner.append(max((_pressure(x, cells, elsewhere, free) for x in nested), default=0))
    last.update(dict.fromkeys(block.results, len(inner)))
    changes = [0] * (len(inner) + 1)
    for value, at in born.items():
        changes[at] += words(value)
        changes[last.get(value, at)] -= words(value)
    most = live = 0
    for change, extra in zip(changes, inner, strict=False):
        live += change
        most = max(most, live + extra)
    return most


def kernel_report(plan: Plan, chip: Chip) -> dict[str, object]:
    function, cells, numerics = plan.function, plan.cells, chip.numerics
    work = cost(function)
    hoisted = [each.op for each in plan.hoisted]
    plain = work.mul + work.add - sum(map(hoisted.count, (Op.MUL, Op.ADD, Op.SUB)))
    operations = max(plain, 0) + _SLOW_OPERATION * (work.div + work.other)
    moved = sum(value_bytes(x, cells) for x, y in plan.layouts.items() if y is not Layout.BROADCAST)
    costs = dict(numerics.format_costs)
    weight = costs.get(cells.number.word, 1) / (min(costs.values(), default=1) or 1)
    is_bound = None
    if numerics.operations_a_byte:
        is_bound = operations * weight <= moved * numerics.operations_a_byte
        is_bound = None if is_bound and cost_varies(function) else is_bound
    return {
        "layout": "group" if plan.loops else "thread",
        "group_size": plan.size,
        "arrays": {pointer.name: _access(plan, pointer) for pointer in plan.layouts},
        "shared_bytes": plan.shared_bytes,
        "hoisted_values": len(plan.uniforms),
        "registers": registers(function.body, cells, plan.hoisted),
        "operations": operations,
        "bytes": moved,
        "memory_bound": is_bound,
    }


def _access(plan: Plan, pointer: Pointer) -> str:
    if plan.layouts[pointer] is Layout.BROADCAST:
        return "uniform"
    return "tiled" if pointer in plan.tiled else "direct"


def _contents(pointer: Pointer) -> str:
    *outer, last = pointer.stream.shape or (1,)
    return " × ".join(
        [*map(str, outer), counted(last, "blade" if pointer.stream.blades else "scalar")]
    )


def registers_line(needed: int, chip: Chip) -> str:
    room = (chip.numerics.registers or 0) // REGISTER_BYTES
    limit = f" of {room}{', so it may spill' if needed > room else ''}" if room else ""
    return f"about {needed} registers a thread{limit}"


def kernel_lines(plan: Plan, chip: Chip, report: Mapping[str, object]) -> list[str]:
    arrays = [f"`{x.name}` ({_contents(x)}) {_access(plan, x)}" for x in plan.layouts]
    layout = f"a thread an element, in groups of {plan.size}"
    if plan.loops:
        layout = f"a group of {plan.size} threads an element, reducing through shared memory"
    verdicts = {True: "memory-bound", False: "compute-bound", None: "not known to be memory-bound"}
    needed, is_bound = report["registers"], report["memory_bound"]
    assert isinstance(needed, int) and isinstance(is_bound, bool | None)
    work = f"{report['operations']:,} operations for {report['bytes']:,} B an element"
    return [
        f"Layout on `{chip.name}`: {layout}; {', '.join(arrays)}",
        f"Estimate: {registers_line(needed, chip)}; {verdicts[is_bound]}, with {work}",
    ]
