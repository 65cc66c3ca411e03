"""Each scalar operation as logic. A fixed-point number is the word that counts its steps."""

from collections.abc import Sequence

from graticule_analysis.ir.arithmetic import NumberFormat, format_of
from graticule_analysis.ir.intervals import Interval
from graticule_analysis.ir.model import COMPARISONS, Kind, Op, Quire, Value, buffer_of
from graticule_backends.fpga import arithmetic, gates, words
from graticule_backends.fpga.netlist import Gate, Net
from graticule_backends.fpga.timing import Fabric
from graticule_backends.fpga.words import Word, number, of_bits
from graticule_language.formats import Fixed, Float, Integer, Posit
from graticule_language.types import Number, Scalar

_BITWISE = {Op.BIT_AND: gates.and_, Op.BIT_OR: gates.or_, Op.BIT_XOR: gates.xor}


def concrete(kind: Kind, real: NumberFormat) -> Kind:
    """With a format in place of plain `real` and `int`."""
    if isinstance(kind, Quire):
        return Quire(format_of(kind, real))
    return kind if kind is Scalar.BOOL else format_of(kind, real)


def concrete_cells(buffer: Value, real: NumberFormat) -> list[Kind]:
    return [concrete(each, real) for each in buffer_of(buffer).kinds()]


def bits_of(kind: Kind) -> int:
    if isinstance(kind, Quire):
        return arithmetic.quire_bits(kind)
    return 1 if isinstance(kind, Scalar) else kind.bits


def range_of(kind: Kind) -> Interval:
    size = 1 << bits_of(kind)
    is_signed = isinstance(kind, Fixed) or (isinstance(kind, Integer) and kind.signed)
    return Interval(-size // 2, size // 2 - 1) if is_signed else Interval(0, size - 1)


def whole_of(value: Number, kind: Kind) -> int:
    """The word that stands for a value."""
    if isinstance(kind, Fixed):
        return kind.steps(value)
    if isinstance(kind, Integer):
        return kind.round(value)
    return kind.encode(value) if isinstance(kind, Float | Posit) else int(value)


def compute(
    op: Op,
    operands: Sequence[Word],
    kinds: Sequence[Kind],
    result: Kind,
    proved: Interval | None,
    fabric: Fabric,
) -> Word | None:
    """None if there is no such circuit."""
    if op is Op.SELECT:
        return words.select(operands[0].net, operands[1], operands[2])
    if op is Op.NOT:
        return of_bits(gates.not_(operands[0].net))
    if op in (Op.AND, Op.OR):
        return words.bitwise(gates.and_ if op is Op.AND else gates.or_, *operands)
    if any(isinstance(each, Float | Posit | Quire) for each in (*kinds, result)):
        nets = [each.sized(bits_of(kind)) for each, kind in zip(operands, kinds, strict=True)]
        net = arithmetic.operate(op, nets, kinds, result, fabric)
        return words.cut(net, range_of(result)) if net else None
    fractions = [each.fraction if isinstance(each, Fixed) else 0 for each in kinds]
    finest = max(fractions)
    aligned = [words.scaled(x, finest - own) for x, own in zip(operands, fractions, strict=True)]
    if op in COMPARISONS:
        return of_bits(_compared(op, *aligned))
    limits = range_of(result)
    if op is Op.FLOOR:
        return words.saturated(words.scaled(operands[0], -finest), limits, proved)
    if isinstance(result, Integer):
        exact = _linear(op, aligned) or _on_ints(op, operands, result, proved or limits, fabric)
        return words.wrapped(exact, limits)
    assert isinstance(result, Fixed)
    if linear := _linear(op, aligned):
        steps: Word | None = words.rounded(linear, result.fraction - finest)
    else:
        steps = _on_fixed(op, operands, fractions, result, fabric)
    return steps and words.saturated(steps, limits, proved)


def _compared(op: Op, a: Word, b: Word) -> Net:
    if op in (Op.EQUAL, Op.NOT_EQUAL):
        return words.equal(a, b) if op is Op.EQUAL else gates.not_(words.equal(a, b))
    return words.less(a, b) if op is Op.LESS else gates.not_(words.less(b, a))


def _linear(op: Op, operands: Sequence[Word]) -> Word | None:
    """The operations that are alike for ints and for fixed point."""
    a, b = operands[0], operands[-1]
    match op:
        case Op.CAST | Op.TO_REAL:
            return a
        case Op.ADD:
            return words.add(a, b)
        case Op.SUB:
            return words.subtract(a, b)
        case Op.NEG:
            return words.negate(a)
        case Op.ABS:
            return words.absolute(a)
        case Op.MIN:
            least = Interval(min(a.low, b.low), min(a.high, b.high))
            return words.narrowed(words.select(words.less(b, a), b, a), least)
        case Op.MAX:
            most = Interval(max(a.low, b.low), max(a.high, b.high))
            return words.narrowed(words.select(words.less(a, b), b, a), most)
    return None


def _on_ints(
    op: Op, operands: Sequence[Word], kind: Integer, kept: Interval, fabric: Fabric
) -> Word:
    a, b = operands
    if op is Op.MUL:
        return words.multiply(a, b, fabric, kept)
    if op in (Op.FLOOR_DIV, Op.MOD):
        return words.divided(a, b, fabric)[op is Op.MOD]
    if op in _BITWISE:
        return words.bitwise(_BITWISE[op], a, b)
    if op is Op.SHIFT_RIGHT_UNSIGNED:
        a = words.wrapped(a, Interval(0, (1 << kind.bits) - 1))
    counts = Interval(0, kind.bits)
    is_outside = gates.or_(b.is_negative, words.less(number(kind.bits), b))
    count = words.narrowed(words.select(is_outside, number(kind.bits), b), counts)
    if count.value is not None:
        return words.scaled(a, count.value if op is Op.SHIFT_LEFT else -count.value)
    if op is Op.SHIFT_LEFT:
        within = Interval(min(0, a.low << count.high), max(0, a.high << count.high))
        within = min(within, range_of(kind), key=lambda each: words.width_of(*each))
        return words.made(*within, lambda n: gates.shift(Gate.SHIFT_LEFT, a.sized(n), count.net))
    gate = Gate.SHIFT_RIGHT_SIGNED if a.low < 0 else Gate.SHIFT_RIGHT
    return words.made(
        min(0, a.low), max(0, a.high), lambda n: gates.shift(gate, a.sized(n), count.net)
    )


def _on_fixed(
    op: Op, operands: Sequence[Word], fractions: Sequence[int], result: Fixed, fabric: Fabric
) -> Word | None:
    """Rounded, but not yet saturated. A quotient or a root is found to one more bit first."""
    a, b = operands[0], operands[-1]
    if op is Op.MUL:
        return words.rounded(words.multiply(a, b, fabric), result.fraction - sum(fractions))
    if op is Op.SQRT:
        square = words.scaled(a, 2 * result.fraction + 2 - fractions[0])
        return words.rounded(words.root(square, fabric), -1)
    if op is not Op.DIV:
        return None
    places = result.fraction + 1 - fractions[0] + fractions[1]
    top, bottom = words.scaled(a, max(0, places)), words.scaled(b, max(0, -places))
    quotient = words.rounded(words.divided(top, bottom, fabric)[0], -1)
    lowest, highest = map(number, range_of(result))
    size = words.select(words.equal(a, number(0)), number(0), highest)
    return words.select(
        words.equal(b, number(0)), words.select(a.is_negative, lowest, size), quotient
    )
