"""How much of each value a node must hold: its proved range, or just the low bits that are read."""

from collections.abc import Iterator, Mapping

from graticule_analysis.ir.dataflow import carried_values, controls, initial_values
from graticule_analysis.ir.intervals import Interval, hull
from graticule_analysis.ir.model import Block, Buffer, Op, Operation, Value
from graticule_backends.ga144.compiler.tokens import (
    LIMB_BITS,
    all_of,
    integer_format,
    limb_count,
)
from graticule_backends.ga144.compiler.wide import EXACT, anything_in, limbs_for
from graticule_language.formats import Fixed, Integer
from graticule_language.types import Scalar

# The low bits of their results depend on only the low bits of their operands.
_MODULAR = (Op.ADD, Op.SUB, Op.MUL, Op.NEG, Op.BIT_AND, Op.BIT_OR, Op.BIT_XOR, Op.CAST)


class Needs:
    def __init__(self, body: Block, ints: Mapping[Value, Interval]) -> None:
        operations = list(body.walk())
        self.constants = {
            each.results[0]: int(each.attribute)
            for each in operations
            if each.op is Op.CONSTANT and _integer(each.results[0])
        }
        self._ints = dict(ints)
        # What a loop carries is held in the same words as what its last round leaves.
        for loop in (each for each in operations if each.op is Op.FOR):
            for carried, result in zip(carried_values(loop), loop.results, strict=True):
                self._ints[carried] = hull((self.bounds(carried), self.bounds(result)))
        self._bits = dict.fromkeys(body.parameters, EXACT)
        is_settled = False
        while not is_settled:
            is_settled = True
            for operation in reversed(operations):
                for value, bits in self._demands(operation):
                    if bits > self._bits.get(value, 0):
                        self._bits[value], is_settled = bits, False

    def bounds(self, value: Value) -> Interval:
        """Of the whole numbers that stand for it, or for a buffer's cells."""
        kinds = value.type.pattern if isinstance(value.type, Buffer) else (value.type,)
        return hull(self._bounds(value, kind) for kind in kinds or (Scalar.BOOL,))

    def _bounds(self, value: Value, kind: object) -> Interval:
        if integer := integer_format(kind):
            return self._ints.get(value) or all_of(integer)
        if not isinstance(kind, Fixed):
            return anything_in(1)
        is_mixed = isinstance(value.type, Buffer) and len(value.type.pattern) > 1
        return all_of(kind) if is_mixed else self._ints.get(value) or all_of(kind)

    def bits(self, value: Value) -> int:
        """How many of its low bits must be right, or else EXACT."""
        bits, integer = max(1, self._bits.get(value, 0)), _integer(value)
        if integer is None or bits > integer.bits:
            return EXACT
        return EXACT if limb_count(self.bounds(value)) < limbs_for(bits) else bits

    def held(self, value: Value) -> Interval:
        """The bounds of what is carried or stored for it."""
        bits = self.bits(value)
        return self.bounds(value) if bits == EXACT else anything_in(limbs_for(bits))

    def _demands(self, operation: Operation) -> Iterator[tuple[Value, int]]:
        operands, results, blocks = operation.operands, operation.results, operation.blocks
        match operation.op:
            case Op.IF:
                for block in blocks:
                    yield from zip(block.results, map(self.bits, results), strict=True)
            case Op.FOR | Op.LOOP:
                carried = carried_values(operation)
                yield from zip(carried, map(self.bits, results), strict=False)
                yield from ((bound, EXACT) for bound in controls(operation))
                for sources in (initial_values(operation), blocks[0].results):
                    yield from zip(sources, map(self.bits, carried), strict=True)
            case Op.SELECT:
                yield from ((side, self.bits(results[0])) for side in operands[1:])
            case Op.LOAD:
                yield from zip(operands, (self.bits(results[0]), LIMB_BITS), strict=True)
            case Op.STORE:
                yield from zip(operands[1:], (LIMB_BITS, self.bits(operands[0])), strict=True)
            case _:
                yield from zip(operands, self._of_operands(operation), strict=False)

    def _of_operands(self, operation: Operation) -> list[int]:
        operands, op = operation.operands, operation.op
        integer = _integer(operation.results[0]) if operation.results else None
        if integer is None or not operands or op is Op.RECV:
            return [EXACT] * len(operands)
        bits, right = min(self.bits(operation.results[0]), integer.bits), operands[-1]
        known = self.constants.get(right, -1)
        if op is Op.BIT_AND and known >= 0:
            bits = min(bits, known.bit_length())
        if op is Op.MOD and known > 0 and known.bit_count() == 1:
            return [min(bits, known.bit_length() - 1), EXACT]
        if op is Op.SHIFT_LEFT:
            return [bits - max(known, 0), EXACT]
        if op is Op.SHIFT_RIGHT_UNSIGNED:
            return [min(bits + known, integer.bits) if known >= 0 else integer.bits, EXACT]
        if op is Op.SHIFT_RIGHT and known >= 0:
            return [bits + known, EXACT]
        return [bits if op in _MODULAR else EXACT] * len(operands)


def _integer(value: Value) -> Integer | None:
    """Its format if it is an int, or a buffer of one kind of int."""
    if isinstance(value.type, Buffer):
        return integer_format(value.type.pattern[0]) if len(value.type.pattern) == 1 else None
    return integer_format(value.type)
