"""Spells the scalars of a batch's arrays, wherever the plan has put them."""

from collections.abc import Sequence
from dataclasses import dataclass

from graticule_analysis.ir.intervals import Interval
from graticule_backends.abi.streams import Layout, Stream, packed_strides
from graticule_backends.c.expressions import Binding, Expression
from graticule_backends.c.interface import Pointer
from graticule_backends.gpu.plan import Plan, tile_pitch
from graticule_language.types import Cell


def stride_names(plan: Plan, pointer: Pointer) -> list[str]:
    """In scalars: along each axis of the batch, and then of the value."""
    axes = range(plan.rank + len(pointer.stream.shape))
    is_strided = plan.layouts[pointer] is Layout.STRIDED
    return [f"stride{axis}_{pointer.name}" for axis in axes if is_strided]


def scalar_at(plan: Plan, pointer: Pointer, position: Expression) -> str:
    """Of this thread's element."""
    name, size, at = pointer.name, pointer.stream.size, position.within(Binding.UNARY)
    if pointer in plan.tiled:
        return f"tile_{name}[lane * {tile_pitch(pointer)} + {at}]"
    match plan.layouts[pointer]:
        case Layout.BROADCAST:
            return f"{name}[{position.text}]"
        case Layout.PACKED:
            return f"{name}[element]" if size == 1 else f"{name}[element * {size} + {at}]"
        case Layout.PLANAR:
            return f"{name}[element + {at} * count]"
    strides = stride_names(plan, pointer)
    terms = [f"index{axis} * {strides[axis]}" for axis in range(plan.rank)]
    shape = pointer.stream.shape
    for length, size, stride in zip(
        shape, packed_strides(shape, 1), strides[plan.rank :], strict=True
    ):
        terms += [f"{at} / {size} % {length} * {stride}"] if length and size else []
    return f"{name}[{' + '.join(terms)}]"


@dataclass(frozen=True, slots=True)
class Argument:
    """The row of a parameter or of the result, whose cells may be in several arrays."""

    plan: Plan
    group: Sequence[Pointer]
    name: str = "arguments"  # one for all, since the result may be where an argument is

    def cell(self, index: Expression, kind: Cell) -> str:
        *others, (_, last) = self.homes(index, kind)
        chain = "".join(f"{test} ? {home} : " for test, home in others)
        return f"({chain}{last})" if others else last

    def homes(self, index: Expression, kind: Cell) -> list[tuple[str, str]]:
        """Each scalar that the cell may be, after the test of whether it is."""
        if len(self.group) == 1:
            return [("", scalar_at(self.plan, self.group[0], index))]
        sort_of = self.plan.cells.in_memory
        alike = [each for each in self.group if sort_of(each.stream.scalar) is sort_of(kind)]
        # An index that is out of range comes after a check that always fails.
        possible = [each for each in alike if _may_hold(each.stream, index.bounds)] or alike[:1]
        found = [(each, *_located(each.stream, index)) for each in possible]
        return [(test, scalar_at(self.plan, each, position)) for each, test, position in found]


def _may_hold(stream: Stream, cells: Interval) -> bool:
    axes = list(zip(stream.shape, stream.steps, strict=True))
    rest = cells.low - stream.first
    if cells.low != cells.high:
        return cells.high >= stream.first and rest <= sum((n - 1) * step for n, step in axes)
    for length, step in axes:
        if not 0 <= rest < length * step:
            return False
        rest %= step
    return not rest


def _located(stream: Stream, cell: Expression) -> tuple[str, Expression]:
    """Whether a cell of the row is one of the stream's, and its position there if so."""
    inner = packed_strides(stream.shape, 1)
    if cell.is_constant:
        left, position = cell.bounds.low - stream.first, 0
        for step, size in zip(stream.steps, inner, strict=True):
            position, left = position + left // step * size, left % step
        return "", Expression(str(position))
    rest = f"(uint32_t)({cell.within(Binding.SUM)} - {stream.first})"
    if stream.steps == inner:
        return f"{rest} < {stream.size}", Expression(rest, Binding.UNARY)
    tests, terms = [], []
    for length, step, size in zip(stream.shape, stream.steps, inner, strict=True):
        tests.append(f"{rest} < {length * step}")
        terms.append(f"{rest} / {step} * {size}")
        rest += f" % {step}"
    return " && ".join([*tests, f"{rest} == 0"]), Expression(" + ".join(terms), Binding.SUM)
