"""Writes a product, quotient or root that no node can hold as smaller steps on whole numbers."""

from collections.abc import Callable
from fractions import Fraction
from itertools import product

from graticule_analysis.ir.intervals import Interval, hull
from graticule_analysis.ir.model import Block, Op, Operation, Value, scalar_of
from graticule_backends.ga144.compiler.tokens import (
    LIMB_BITS,
    LIMB_MASK,
    all_of,
    integer_format,
)
from graticule_backends.ga144.splitting.pieces import Operations, Workshop
from graticule_language.formats import Fixed, Integer
from graticule_language.types import Cell, Scalar

_BITS = 9 * LIMB_BITS  # never wraps: values take only the words that their bounds need
_WHOLE, _STEPS = Integer(_BITS, True), Fixed(_BITS, 0)
_MONOTONE: dict[Op, Callable[[int, int], int]] = {
    Op.ADD: int.__add__,
    Op.SUB: int.__sub__,
    Op.MUL: int.__mul__,
    Op.MIN: min,
    Op.MAX: max,
    Op.SHIFT_LEFT: int.__lshift__,
    Op.SHIFT_RIGHT: int.__rshift__,
}


def expanded(shop: Workshop, it: Operation) -> Operations | None:
    """None for any other operation."""
    if it.op is Op.MUL:
        sizes = [shop.words(each) for each in it.operands if not _is_power_of_two(shop, each)]
        if len(sizes) < 2 or max(sizes) == 1:
            return None
    elif it.op not in (Op.DIV, Op.SQRT, Op.FLOOR_DIV, Op.MOD):
        return None
    maths = _Maths(shop, it)
    (result,), numbers = it.results, list(map(maths.whole, it.operands))
    fractions, wanted = list(map(_fraction, it.operands)), _fraction(result)
    most = max(map(abs, all_of(scalar_of(result))))
    match it.op:
        case Op.MUL:
            integer = integer_format(result.type)
            total = _product(maths, numbers[0], numbers[1], integer.bits if integer else _BITS)
            maths.give(total, sum(fractions), result)
        case Op.SQRT:
            maths.give(_root(maths, numbers[0], 2 * wanted - fractions[0]), wanted, result)
        case Op.DIV:
            places = wanted + fractions[1] - fractions[0]
            maths.give(_rounded(maths, numbers[0], numbers[1], places, most), wanted, result)
        case _:
            maths.give(_floored(maths, numbers[0], numbers[1], it.op is Op.MOD), 0, result)
    return maths.code


def _fraction(value: Value) -> int:
    return value.type.fraction if isinstance(value.type, Fixed) else 0


def _is_power_of_two(shop: Workshop, value: Value) -> bool:
    known = shop.known(value)
    return known is not None and Fraction(known).numerator.bit_count() == 1


class _Maths:
    """Writes operations, and keeps the bounds of their results."""

    def __init__(self, shop: Workshop, source: Operation) -> None:
        self.code: list[Operation] = []
        self.shop, self._origin = shop, source.origin

    def emit(self, op: Op, *operands: Value | int, kind: Cell = _WHOLE, bounds: Interval) -> Value:
        made = self.shop.value(kind, bounds)
        self.code.append(Operation(op, tuple(map(self.value, operands)), (made,), self._origin))
        return made

    def value(self, x: Value | int) -> Value:
        return x if isinstance(x, Value) else self.shop.constant(x, _WHOLE)

    def range_of(self, x: Value | int) -> Interval:
        return self.shop.range_of(x) if isinstance(x, Value) else Interval(x, x)

    def apply(self, op: Op, x: Value | int, y: Value | int) -> Value:
        corners = [_MONOTONE[op](*pair) for pair in product(self.range_of(x), self.range_of(y))]
        return self.emit(op, x, y, bounds=Interval(min(corners), max(corners)))

    def low_bits(self, x: Value, mask: int) -> Value:
        return self.emit(Op.BIT_AND, x, mask, bounds=Interval(0, mask))

    def size(self, x: Value) -> Value:
        return self.emit(Op.ABS, x, bounds=Interval(0, max(map(abs, self.range_of(x)))))

    def test(self, op: Op, x: Value | int, y: Value | int) -> Value:
        return self.emit(op, x, y, kind=Scalar.BOOL, bounds=Interval(0, 1))

    def choose(self, test: Value, x: Value | int, y: Value | int, most: int | None = None) -> Value:
        """With `most`, the one chosen is known to lie from zero to that."""
        bounds = hull(map(self.range_of, (x, y))) if most is None else Interval(0, most)
        return self.emit(Op.SELECT, test, x, y, bounds=bounds)

    def signs_differ(self, x: Value, y: Value) -> Value:
        return self.test(Op.NOT_EQUAL, self.test(Op.LESS, x, 0), self.test(Op.LESS, y, 0))

    def whole(self, x: Value) -> Value:
        """An int, or the steps of a fixed-point number."""
        bounds = self.range_of(x)
        if not isinstance(x.type, Fixed):
            return self.emit(Op.CAST, x, bounds=bounds)
        steps = self.emit(Op.MUL, x, self._step(-x.type.fraction), kind=_STEPS, bounds=bounds)
        return self.emit(Op.FLOOR, steps, bounds=bounds)

    def give(self, x: Value, fraction: int, result: Value) -> None:
        """Wraps it to an int, or rounds and saturates so many steps of 2^-fraction."""
        if not isinstance(result.type, Fixed):
            self.code.append(Operation(Op.CAST, (x,), (result,), self._origin))
            return
        if (places := fraction - result.type.fraction) > 0:
            x = self.apply(Op.SHIFT_RIGHT, self.apply(Op.ADD, x, 1 << places - 1), places)
        elif places:
            x = self.apply(Op.SHIFT_LEFT, x, -places)
        low, high = all_of(result.type)
        x = self.apply(Op.MAX, self.apply(Op.MIN, x, high), low)
        steps = self.emit(Op.TO_REAL, x, kind=_STEPS, bounds=self.range_of(x))
        operands = steps, self._step(result.type.fraction)
        self.code.append(Operation(Op.MUL, operands, (result,), self._origin))

    def _step(self, fraction: int) -> Value:
        return self.shop.constant(2.0**-fraction, Fixed(2 - fraction, fraction))

    def digits(
        self,
        x: Value,
        places: int,
        width: int,
        trial: Callable[[Value], Value],
        most: tuple[int, int],
    ) -> list[Value]:
        """Long division of `x * 2^places`, or its like, `width` bits of it to a bit of the answer.

        `most` has the limit of the answer, at which it sticks, and that of the remainder.
        Gives the bits of `x` that were not reached, the remainder and the answer.
        """
        shop, (limit, largest) = self.shop, most
        bits = max(self.range_of(x).high.bit_length(), width)
        bits += (bits + places) % width
        rounds, highs = max((bits + places) // width, 0), ((1 << bits) - 1, largest, limit)
        state, results = ([shop.value(_WHOLE, Interval(0, n)) for n in highs] for _ in range(2))
        (source, rest, answer), outer, self.code = state, self.code, []
        top = self.apply(Op.SHIFT_RIGHT, source, bits - width)
        source = self.low_bits(self.apply(Op.SHIFT_LEFT, source, width), highs[0])
        rest = self.apply(Op.ADD, self.apply(Op.SHIFT_LEFT, rest, width), top)
        less = self.apply(Op.SUB, rest, trial(answer))
        is_over = self.test(Op.LESS, less, 0)
        rest = self.choose(is_over, rest, less, largest)
        answer = self.apply(
            Op.ADD, self.apply(Op.SHIFT_LEFT, answer, 1), self.choose(is_over, 0, 1)
        )
        if limit < (1 << rounds) - 1:
            answer = self.apply(Op.MIN, answer, limit)
        index = shop.value(Scalar.INT, Interval(0, rounds))
        body = Block((index, *state), tuple(self.code), (source, rest, answer))
        operands = shop.constant(0), shop.constant(rounds), x, self.value(0), self.value(0)
        self.code = [
            *outer,
            Operation(Op.FOR, operands, tuple(results), self._origin, None, (body,)),
        ]
        return results


def _product(maths: _Maths, x: Value, y: Value, bits: int) -> Value:
    """Only so many of its low bits are right."""

    def limbs(number: Value) -> list[Value]:
        count = maths.shop.words(number)
        parts = [maths.apply(Op.SHIFT_RIGHT, number, LIMB_BITS * n) for n in range(count)]
        return [*(maths.low_bits(each, LIMB_MASK) for each in parts[:-1]), parts[-1]]

    total = maths.value(0)
    for (i, first), (j, second) in product(enumerate(limbs(x)), enumerate(limbs(y))):
        if (places := LIMB_BITS * (i + j)) < bits:
            part = maths.apply(Op.SHIFT_LEFT, maths.apply(Op.MUL, first, second), places)
            total = maths.apply(Op.ADD, total, part)
    return total


def _floored(maths: _Maths, x: Value, y: Value, is_remainder: bool) -> Value:
    is_negative, size, divisor = maths.signs_differ(x, y), maths.size(x), maths.size(y)
    limit = 0 if is_remainder else (1 << maths.range_of(size).high.bit_length()) - 1
    most = limit, maths.range_of(divisor).high - 1
    _, rest, quotient = maths.digits(size, 0, 1, lambda _: divisor, most)
    is_below = maths.test(Op.AND, is_negative, maths.test(Op.NOT_EQUAL, rest, 0))
    if is_remainder:
        rest = maths.choose(is_below, maths.apply(Op.SUB, divisor, rest), rest)
        return maths.choose(maths.test(Op.LESS, y, 0), maths.apply(Op.SUB, 0, rest), rest)
    negated = maths.apply(Op.SUB, maths.choose(is_below, -1, 0), quotient)
    return maths.choose(is_negative, negated, quotient)


def _rounded(maths: _Maths, x: Value, y: Value, places: int, most: int) -> Value:
    """`x * 2^places / y`, from the quotient in halves. One beyond `most` may be too small."""
    is_negative, size, divisor = maths.signs_differ(x, y), maths.size(x), maths.size(y)
    bounds = 2 * most, max(maths.range_of(divisor).high - 1, 0)
    unread, rest, halves = maths.digits(size, places + 1, 1, lambda _: divisor, bounds)
    is_exact = maths.test(Op.AND, maths.test(Op.EQUAL, unread, 0), maths.test(Op.EQUAL, rest, 0))
    is_down = maths.test(Op.AND, is_negative, is_exact)  # a tie goes upwards
    size = maths.apply(Op.SHIFT_RIGHT, maths.apply(Op.ADD, halves, maths.choose(is_down, 0, 1)), 1)
    if maths.range_of(y).low <= 0 <= maths.range_of(y).high:
        extreme = maths.choose(maths.test(Op.EQUAL, x, 0), 0, most)
        size = maths.choose(maths.test(Op.EQUAL, y, 0), extreme, size)
    return maths.choose(is_negative, maths.apply(Op.SUB, 0, size), size)


def _root(maths: _Maths, x: Value, places: int) -> Value:
    """Of `x * 2^places`, from the root in halves. That of a negative number is zero."""
    high = max(maths.range_of(x).high, 0)
    square = maths.choose(maths.test(Op.LESS, x, 0), 0, x, high)
    limit = (1 << max(max(high.bit_length(), 2) + places + 3, 0) // 2) - 1

    def trial(root: Value) -> Value:
        return maths.apply(Op.ADD, maths.apply(Op.SHIFT_LEFT, root, 2), 1)

    *_, halves = maths.digits(square, places + 2, 2, trial, (limit, 2 * limit))
    return maths.apply(Op.SHIFT_RIGHT, maths.apply(Op.ADD, halves, 1), 1)
