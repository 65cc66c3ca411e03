"""The operator for each operation on floats, posits and quires."""

import re
from collections.abc import Sequence
from itertools import permutations
from typing import cast

from graticule_analysis.ir.arithmetic import CONVERSIONS, format_of
from graticule_analysis.ir.model import ELEMENTARY, Kind, Op, Quire
from graticule_backends.fpga import gates
from graticule_backends.fpga.arithmetic import elementary, numbers, ordering, packing, quires
from graticule_backends.fpga.interning import interned
from graticule_backends.fpga.netlist import Gate, Net, Operator
from graticule_backends.fpga.timing import Fabric, pipelined
from graticule_language.formats import Float, Format, Integer, Posit, RealFormat

_SIGNS = {Op.ADD: "+", Op.MUL: "*", Op.DIV: "/"}


def operate(
    op: Op, operands: Sequence[Net], kinds: Sequence[Kind], result: Kind, fabric: Fabric
) -> Net | None:
    """On the bits of the formats. None if there is no such operator."""
    first, own = operands[0], format_of(kinds[0])
    if op is Op.ACCUMULATE:
        term = gates.call(_term(_real(kinds[0]), len(operands) - 1, fabric), *operands[1:])
        return quires.accumulate(first, term, _real(result))
    if isinstance(kinds[0], Quire):
        return gates.call(_rounding(_real(kinds[0]), _real(result), fabric), first)
    if op in CONVERSIONS:
        return gates.call(_conversion(own, format_of(result), fabric), first)
    assert isinstance(own, Float | Posit)
    if op in ELEMENTARY and own.bits > elementary.WIDEST:
        return None
    if op in ordering.OPERATIONS:
        return ordering.operate(op, first, operands[-1], own)
    if op is Op.SUB:  # so that one adder can be shared by both
        op, operands = Op.ADD, (first, ordering.operate(Op.NEG, operands[1], first, own))
    for factor, other in permutations(operands) if op is Op.MUL else ():
        if factor.value is not None and (scaling := _scaling(own, factor.value, fabric)):
            return gates.call(scaling, other)
    return gates.call(_arithmetic(op, own, len(operands), fabric), *operands)


def quire_bits(quire: Quire) -> int:
    """An empty quire is all zeros."""
    return quires.layout(_real(quire)).bits


def _real(kind: Kind) -> RealFormat:
    return cast("RealFormat", format_of(kind))


def _label(own: Format) -> str:
    return re.sub(r"[<> ]", "", own.name).replace(",", "_").replace("-", "m")


@interned
def _arithmetic(op: Op, own: Float | Posit, count: int, fabric: Fabric) -> Operator:
    ports = [gates.port(name, own.bits) for name in "ab"[:count]]
    a, *others = (packing.unpack(each, own) for each in ports)
    match op:
        case Op.ADD:
            number = numbers.add(a, others[0])
        case Op.MUL:
            number = numbers.multiply(a, others[0], fabric)
        case Op.DIV:
            number = numbers.divide(a, others[0])
        case Op.SQRT:
            number = numbers.root(a)
        case _:
            number = elementary.compute(op, [a, *others], isinstance(own, Posit), fabric)
    word, listed = op.name.lower(), ", ".join("ab"[:count])
    formula = f"a {_SIGNS[op]} b" if op in _SIGNS else f"{word}({listed})"
    name, comment = f"{_label(own)}_{word}", f"{formula} in {own.name}."
    return pipelined(name, comment, ports, packing.pack(number, own), fabric)


@interned
def _scaling(own: Float | Posit, bits: int, fabric: Fabric) -> Operator | None:
    """A product with a constant, if that has so few digits that it needs no DSP block."""
    a = gates.port("a", own.bits)
    factors = [packing.unpack(each, own) for each in (a, gates.constant(bits, own.bits))]
    result = packing.pack(numbers.multiply(factors[0], factors[1], fabric), own)
    name, comment = f"{_label(own)}_times_{bits:x}", f"a * {own.decode(bits)} in {own.name}."
    made = pipelined(name, comment, (a,), result, fabric)
    return None if any(net.gate is Gate.MULTIPLY for net in made.module.nets) else made


@interned
def _conversion(own: Format, target: Format, fabric: Fabric) -> Operator:
    a = gates.port("a", own.bits)
    how = "rounded down" if isinstance(target, Integer) else "rounded to nearest"
    name, comment = f"{_label(own)}_to_{_label(target)}", f"{own.name} to {target.name}, {how}."
    return pipelined(name, comment, (a,), packing.convert(a, own, target), fabric)


@interned
def _term(own: RealFormat, count: int, fabric: Fabric) -> Operator:
    ports = [gates.port(name, own.bits) for name in "ab"[:count]]
    name = f"{_label(own)}_quire_{'product' if count == 2 else 'term'}"
    comment = f"{'a * b' if count == 2 else 'a'}, exactly, in its place in a quire of {own.name}."
    return pipelined(name, comment, ports, quires.term(ports, own, fabric), fabric)


@interned
def _rounding(own: RealFormat, target: RealFormat, fabric: Fabric) -> Operator:
    quire = gates.port("quire", quires.layout(own).bits)
    name = f"{_label(own)}_quire_to_{_label(target)}"
    comment = f"A quire of {own.name}, rounded once to {target.name}."
    return pipelined(name, comment, (quire,), quires.rounded(quire, own, target), fabric)
