"""Exponentials, logarithms and trigonometry on unpacked numbers, over their whole range.

They are computed with spare digits, so the rounded result is that of the interpreter unless it lies
very near a tie. It is then one of the two neighbours of the true result.
"""

import math
from dataclasses import dataclass, replace
from decimal import Context
from fractions import Fraction

from graticule_analysis.ir.model import Op
from graticule_backends.fpga import gates
from graticule_backends.fpga.arithmetic import numbers
from graticule_backends.fpga.arithmetic.digits import negated, shifted_right
from graticule_backends.fpga.arithmetic.numbers import Number, from_steps
from graticule_backends.fpga.arithmetic.packing import pack
from graticule_backends.fpga.arithmetic.polynomials import FINEST, Smooth, approximate
from graticule_backends.fpga.arithmetic.scales import Scale, either
from graticule_backends.fpga.gates import LOW, all_of, and_, any_of, not_, or_
from graticule_backends.fpga.netlist import Gate, Net
from graticule_backends.fpga.products import product, unsigned_product
from graticule_backends.fpga.timing import Fabric
from graticule_language.formats import Fixed

WIDEST = 32  # bits of a format
_SPARE = 20  # digits beyond the format's
_NOISE = 4  # of those, the ones that may be wrong
_WHOLE = 9  # bits of a power of two, with its sign, that is far beyond every format
_CANCELLED = 8  # digits beyond its own in which a number may match a multiple of a right angle
_LN_2 = Fraction(Context(prec=40).ln(2))


def compute(op: Op, operands: list[Number], keeps_nan: bool, fabric: Fabric) -> Number:
    """With `keeps_nan`, as for posits, a power is NaN whenever an operand is."""
    a, b = operands[0].normalised(), operands[-1].normalised() if operands[1:] else None
    work = _Work(a.digits.width + _SPARE, fabric)
    if b is not None:
        result = work.power(a, b, keeps_nan) if op is Op.POW else work.angle(a, b)
    elif op is Op.EXP:
        result = work.two_to(work.times(a, numbers.constant(1 / _LN_2, work.places + _WHOLE)))
    elif op is Op.LOG:
        result = work.logarithm(a, _LN_2)
    elif op is Op.ASIN:
        result = work.angle(a, work.other_side(a))
    elif op is Op.ACOS:
        result = work.angle(work.other_side(a), a)
    else:
        result = work.circular(op, a)
    return _without_noise(result.normalised(work.places + 2), work.places - _NOISE)


@dataclass(frozen=True, slots=True)
class _Work:
    places: int
    fabric: Fabric

    def times(self, a: Number, b: Number) -> Number:
        return numbers.multiply(a, b, self.fabric)

    def fraction(self, a: Number) -> Net:
        """Of a size up to 1, which becomes the fraction just below it."""
        steps = pack(replace(a, is_negative=LOW), Fixed(1, self.places))
        return gates.bits(steps, 0, self.places)

    def smooth(self, name: str, function: Smooth, x: Net) -> Number:
        """Of a function that stays above a half."""
        digits = approximate(name, function, x, self.fabric)
        return Number(LOW, LOW, LOW, LOW, Scale.of(1), digits, 2).normalised(self.places + 2)

    def two_to(self, a: Number) -> Number:
        steps = pack(a, Fixed(_WHOLE, self.places)).named("power")
        result = self.smooth("exp2", math.exp2, gates.bits(steps, 0, self.places))
        is_extreme = and_(a.is_infinite, not_(a.is_nan))
        return replace(
            result,
            is_nan=a.is_nan,
            is_infinite=and_(is_extreme, not_(a.is_negative)),
            is_zero=and_(is_extreme, a.is_negative),
            scale=result.scale + Scale.signed(gates.top(steps, _WHOLE)),
        )

    def logarithm(self, a: Number, of_two: Fraction) -> Number:
        """With `a` as `2 ** e * (1 + u)`, the part for `u` is a product, to be exact near 1."""
        fraction = gates.bits(a.digits, 0, a.digits.width - 1)
        is_halved, length = gates.top(fraction), a.digits.width
        halved, whole = gates.concat(gates.HIGH, a.digits), gates.padded(a.digits, 1)
        u = gates.mux(is_halved, halved, gates.resize(gates.bits(whole, 0, length), length + 1))

        def ratio(x: float) -> float:
            near = x if x < 0.5 else (x - 1) / 2
            return math.log1p(near) / near * float(of_two / _LN_2)

        x = gates.padded(fraction, self.places - fraction.width)
        slope = approximate("log", ratio, x, self.fabric)
        places = length + slope.width - 2
        width = places + _WHOLE + 1
        part = product(u.named("u"), gates.resize(slope, slope.width + 1), self.fabric)
        doubling = gates.constant(round(of_two * 2**self.places * 8), self.places + 5)
        doublings = product((a.scale + Scale.unsigned(is_halved)).net, doubling, self.fabric)
        terms = (part, gates.padded(doublings, places - self.places - 3))
        total = gates.add(*(gates.resize(each, width, signed=True) for each in terms))
        result = from_steps(total.named("logarithm"), places, self.places + 2)
        return replace(
            result,
            is_nan=or_(a.is_nan, and_(a.is_negative, not_(a.is_zero))),
            is_infinite=or_(a.is_zero, a.is_infinite),
            is_zero=all_of([result.is_zero, not_(a.is_zero), not_(a.is_nan)]),
            is_negative=or_(a.is_zero, result.is_negative),
        )

    def power(self, base: Number, exponent: Number, keeps_nan: bool) -> Number:
        finer = replace(self, places=min(FINEST, self.places + _WHOLE))
        size = finer.logarithm(replace(base, is_negative=LOW), Fraction(1))
        result = self.two_to(self.times(size.normalised(finer.places + 2), exponent))
        digits, is_small = exponent.digits, exponent.scale.is_below(0)
        units = gates.shift(Gate.SHIFT_LEFT, digits, exponent.scale.count(digits.width))
        is_whole = and_(not_(is_small), gates.equal(gates.bits(units, 0, units.width - 1), 0))
        has_no_sign = [base.is_zero, base.is_infinite, exponent.is_zero, is_whole]
        is_one = and_(size.is_zero, not_(base.is_negative))
        undefined = [
            and_(base.is_negative, not_(any_of(has_no_sign))),
            base.is_nan if keeps_nan else and_(base.is_nan, not_(exponent.is_zero)),
            exponent.is_nan if keeps_nan else and_(exponent.is_nan, not_(is_one)),
        ]
        is_negative = all_of([base.is_negative, is_whole, gates.top(units)])
        return replace(result, is_nan=any_of(undefined), is_negative=is_negative)

    def circular(self, op: Op, a: Number) -> Number:
        quadrant, rest = self._reduced(a)
        x = gates.top(self.fraction(replace(rest, scale=rest.scale + 1)), self.places - 1)

        def sine(turned: Net) -> Number:
            is_cosine = gates.bits(turned, 0)
            at = gates.concat(is_cosine, x)
            factor = numbers.choose(is_cosine, numbers.constant(1, rest.digits.width), rest)
            result = self.times(factor, self.smooth("sine", _sine_or_cosine, at))
            return replace(result, is_negative=gates.xor(result.is_negative, gates.top(turned)))

        later = gates.add(quadrant, gates.constant(1, 2))
        result = sine(later if op is Op.COS else quadrant)
        if op is Op.TAN:
            sides = (each.normalised(self.places + 2) for each in (result, sine(later)))
            result = numbers.divide(*sides)
        is_negative = gates.xor(result.is_negative, LOW if op is Op.COS else a.is_negative)
        return replace(result, is_nan=or_(a.is_nan, a.is_infinite), is_negative=is_negative)

    def _reduced(self, a: Number) -> tuple[Net, Number]:
        """Its size in right angles: the nearest whole number, modulo 4, and what is left.

        Only a window of the digits of 2 / pi matters, which moves with the scale (Payne and Hanek).
        """
        length, most = a.digits.width, a.scale.high
        places = self.places + 2 * length + _CANCELLED
        # A small number is taken as larger, though still below half a right angle, and scaled back.
        is_small = a.scale.is_below(-2)
        scale = either(is_small, Scale.of(-2), replace(a.scale, low=-2))
        exponent = places + most - length + 1
        digits = gates.constant(_two_over_pi(exponent), max(exponent, places + 2))
        window = shifted_right(digits, (Scale.of(most) - scale).count(most + 2))
        angles = unsigned_product(a.digits, gates.bits(window, 0, places + 2), self.fabric)
        fraction = gates.bits(angles, length, places - length).named("right_angles")
        quadrant = gates.add(gates.bits(angles, places, 2), gates.resize(gates.top(fraction), 2))
        rest = from_steps(fraction, fraction.width, self.places + 2).normalised(self.places + 2)
        back = either(is_small, replace(a.scale, high=-2) + 2, Scale.of(0))
        return quadrant.named("quadrant"), replace(rest, scale=rest.scale + back)

    def other_side(self, a: Number) -> Number:
        """The root of `1 - a * a`."""
        places = max(2 * a.digits.width, self.places + 2)
        square = pack(self.times(a, a), Fixed(2, places))
        rest = gates.sub(gates.constant(1 << places, square.width), square)
        return numbers.root(from_steps(rest, places, self.places).normalised(self.places))

    def angle(self, y: Number, x: Number) -> Number:
        y, x = y.normalised(self.places), x.normalised(self.places)
        is_steep = and_(not_(y.is_zero), or_(x.is_zero, numbers.is_smaller(x, y))).named("is_steep")
        short, long = numbers.choose(is_steep, x, y), numbers.choose(is_steep, y, x)
        is_flat = or_(short.is_zero, and_(long.is_infinite, not_(short.is_infinite)))
        slope = replace(numbers.divide(short, long), is_nan=LOW, is_infinite=LOW, is_zero=is_flat)
        slope = replace(slope.normalised(self.places + 2), is_negative=LOW)
        ratio = self.smooth("atan", lambda q: math.atan(q) / q, self.fraction(slope))
        acute = self.times(slope, ratio).normalised(self.places + 2)
        # The other octants are measured from an axis, and are far enough from zero for fixed point.
        steps = Fixed(3, self.places + 1)
        axes = (gates.constant(steps.encode(each), steps.bits) for each in (math.pi / 2, math.pi))
        turn = negated(pack(acute, steps), not_(and_(is_steep, x.is_negative)))
        total = gates.bits(gates.add(gates.mux(is_steep, *axes), turn), 0, steps.bits - 1)
        wide = Number(LOW, LOW, LOW, LOW, Scale.of(1), total, 2).normalised(self.places + 2)
        result = numbers.choose(or_(is_steep, x.is_negative), wide, acute)
        return replace(result, is_nan=or_(x.is_nan, y.is_nan), is_negative=y.is_negative)


def _without_noise(number: Number, width: int) -> Number:
    """Rounded to that many digits, so that a result that is exactly a tie comes out as one."""
    half = gates.bits(number.digits, number.digits.width - width - 1)
    kept = gates.resize(gates.top(number.digits, width), width + 1)
    digits = gates.add(kept, gates.resize(half, width + 1))
    return replace(number, scale=number.scale + 1, digits=digits, slack=1)


def _sine_or_cosine(x: float) -> float:
    """Of right angles: the sine over `x`, and from a half onwards the cosine of the rest."""
    return math.sin(math.pi / 2 * x) / x if x < 0.5 else math.cos(math.pi / 2 * (x - 0.5))


def _two_over_pi(places: int) -> int:
    """By Machin's formula."""
    one = 1 << places + 32

    def arccotangent(n: int) -> int:
        return sum((-1) ** k * (one // n ** (2 * k + 1) // (2 * k + 1)) for k in range(places))

    return (one << places + 1) // (16 * arccotangent(5) - 4 * arccotangent(239))
