"""Random expressions over ints, reals and multivectors, each of a wanted dimension and grade."""

import math
import operator
from dataclasses import dataclass

from tests.aggregate_programs import BOOL, INT, Code, Program, wrap
from tests.agreement.meaning import Algebra, Value, extreme, real

ALGEBRAS = [
    Algebra("G2", (2, 0, 0)),
    Algebra("G3", (3, 0, 0)),
    Algebra("M3", (1, 2, 0)),
    Algebra("P2", (2, 0, 1)),
    Algebra("P3", (3, 0, 1)),
]
PRELUDE = "".join(
    f"algebra {each.name} = clifford{each.signature};\n"
    f"type Unit{each.name} = {each.name}<{'0, 2, 4' if sum(each.signature) > 3 else '0, 2'}>"
    " where self * ~self == 1;\n"
    for each in ALGEBRAS
)
PRELUDE += """unit furlong = 201.168[m];
fn times(a, b) { a * b }
fn middle(a: real['u], b: real['u]) -> real['u] { (a + b) / 2 }
fn last<T, N: int>(xs: [T; N]) -> T { xs[N - 1] }
fn in_degC(t: real[degC]) -> real[degC] { t }
fn in_degF(t: real[degF]) -> real[degF] { t }
fn in_K(t: real[K]) -> real[K] { t }
fn either<T>(first: bool, a: T, b: T) -> T { if first { a } else { b } }
"""
SCALES = [
    {"m": 1, "mm": 1e-3, "km": 1e3, "ft": 0.3048, "furlong": 201.168},
    {"s": 1, "ms": 1e-3, "min": 60},
    {"kg": 1, "g": 1e-3, "lb": 0.45359237},
]
# In kelvins: one degree, and where the scale's zero is.
DEGREES = {"degC": (1, 273.15), "degF": (5 / 9, 459.67 * 5 / 9)}
PLAIN = (0, 0, 0)
DIMENSIONS = [PLAIN, PLAIN, (1, 0, 0), (1, 0, 0), (0, 1, 0), (1, -1, 0), (2, 0, 0), (1, -2, 1)]
NUMBERS = [1, 2, 3, 7, 8, 31, 255, 4129, 65537, 131072, -1, -2, -256, 2147483647]
ON_INTS = {
    "({} + {})": operator.add,
    "({} - {})": operator.sub,
    "({} * {})": operator.mul,
    "div({}, bor({}, 1))": lambda a, b: a // (b | 1),
    "({} % bor({}, 1))": lambda a, b: a % (b | 1),
    "band({}, {})": operator.and_,
    "bxor({}, {})": operator.xor,
    "shl({}, {} % 32)": lambda a, b: a << b % 32,
    "shr({}, {} % 32)": lambda a, b: a >> b % 32,
    "ushr({}, {} % 32)": lambda a, b: a % 2**32 >> b % 32,
    "min(abs({}), {})": lambda a, b: min(wrap(abs(a)), b),
    "max({}, -{})": lambda a, b: max(a, wrap(-b)),
}
LIBRARY = {
    "sin({})": lambda a: a.mapped(math.sin, 1),
    "cos({})": lambda a: a.mapped(math.cos, 1),
    "exp(-abs({}))": lambda a: a.mapped(lambda x: math.exp(-abs(x)), 1),
    "log(1 + abs({}))": lambda a: (a.mapped(abs, 1) + real(1)).mapped(math.log, 1),
    "atan2({}, 1)": lambda a: a.mapped(math.atan, 1),
}


@dataclass(frozen=True)
class Quantity:
    """A `Shape` with nothing inside. Only a declared one has a text and a scale."""

    dimension: tuple
    grades: tuple = (0,)
    is_unit: bool = False
    text: str = ""
    scale: float = 1
    items = fields = ()
    is_array = False

    @property
    def is_real(self):
        return self.grades == (0,)

    def of(self, dimension=None, grades=None):
        return Quantity(dimension or self.dimension, grades or self.grades)


def over(a, b):
    return tuple(map(operator.sub, a, b))


def applied(form, function, *operands):
    text = form.format(*(each.text for each in operands))
    return Code(text, lambda env: function(*(each.run(env) for each in operands)))


class Quantities(Program):
    """`site` is offered each place at which a mistake could be made, and that mistake."""

    def unit(self, dimension):
        if dimension == PLAIN:
            return self.rng.choice([("", 1)] * 5 + [("[deg]", math.pi / 180)])
        names = [self.rng.choice([*each]) for each in SCALES]
        text = "*".join(f"{x}^{n}" for x, n in zip(names, dimension, strict=True) if n)
        powers = zip(SCALES, names, dimension, strict=True)
        return f"[{text}]", math.prod(each[name] ** n for each, name, n in powers)

    def declared(self, grades):
        dimension, name = self.rng.choice(DIMENSIONS), self.algebra.name
        unit, scale = self.unit(dimension)
        parts = grades
        if grades[0] and self.rng.random() < 0.4:  # stored in another order, with other signs
            blades = self.algebra.blades(grades)
            parts = [f"e{x[:: self.rng.choice([1, -1])]}" for x in reversed(blades)]
        kind = "real" if grades == (0,) else f"{name}<{', '.join(map(str, parts))}>"
        return Quantity(dimension, grades, False, kind + unit, scale)

    def rotor(self):
        grades = tuple(range(0, len(self.algebra.squares) + 1, 2))
        return Quantity(PLAIN, grades, True, f"Unit{self.algebra.name}")

    def amount(self, dimension):
        """Never zero, which would fit any unit, and about 1 in SI."""
        unit, scale = self.unit(dimension)
        number = float(f"{self.rng.choice([1, -1]) * self.rng.uniform(0.3, 2) / scale:.3g}")
        return Code(f"({number}{unit})", lambda _: real(number * scale))

    def blade(self, wanted):
        blade, size = (
            self.rng.choice(self.algebra.blades(wanted.grades)),
            self.amount(wanted.dimension),
        )
        form = f"({{}} * {self.algebra.name}.e{blade})" if blade else "{}"
        return applied(form, lambda a: Value({blade: a.x}, a.error), size)

    def held(self, suits):
        shapes = [x for _, holder, _ in self.scope for x in self.reachable(holder) if suits(x)]
        return self.rng.choice(shapes) if shapes else None

    def stored(self, wanted):
        def suits(shape):
            return isinstance(shape, Quantity) and set(shape.grades) <= set(wanted.grades)

        shape = self.held(suits)
        if shape is None or self.rng.random() < 0.1:
            return self.blade(wanted)
        code = self.place(shape, 0)
        if shape.dimension == wanted.dimension:
            return code
        factor = self.amount(over(wanted.dimension, shape.dimension))
        return applied("({} * {})", self.algebra.product, code, factor)

    def demanded(self, shape, depth):
        """Where a declared type is to be met, so that a stray grade has nowhere to hide."""
        if shape.is_unit:
            code = self.motion(depth)
            return self.site("fact", code, lambda: f"({code.text} * 1.25)")
        code = self.term(shape.of(), depth)
        others = [n for n in range(len(self.algebra.squares) + 1) if n not in shape.grades]
        stray = shape.of(grades=(self.rng.choice(others),))
        # A literal, because a variable may be provably zero, which fits any grade.
        return self.site("grade", code, lambda: f"({code.text} + {self.blade(stray).text})")

    def term(self, wanted, depth):
        """Every dimension is declared in the end, and none cancels, so any other is a mistake."""
        if depth <= 0 or self.rng.random() < 0.15:
            code = self.stored(wanted)
        else:
            ways = [self.added, self.scaled, self.chosen]
            ways += [self.function_of, self.function_of] * wanted.is_real
            ways += [self.thermal] * (3 * self.has_temperatures * wanted.is_real)
            ways += [self.geometric] * (self.is_geometric * (1 if wanted.is_real else 4))
            code = self.rng.choice(ways)(wanted, depth - 1)

        def mistaken():
            dimension = self.rng.choice([x for x in DIMENSIONS if x != wanted.dimension])
            slip = f"({code.text} {self.rng.choice('*/')} {self.amount((0, 1, 0)).text})"
            return self.rng.choice([slip, self.stored(wanted.of(dimension)).text])

        return self.site("unit", code, mistaken)

    def added(self, wanted, depth):
        ways = {"({} + {})": operator.add, "({} - {})": operator.sub}
        if wanted.is_real:
            ways["min({}, {})"] = lambda a, b: extreme(min, a, b)
            ways["max({}, {})"] = lambda a, b: extreme(max, a, b)
            ways["middle({}, {})"] = lambda a, b: (a + b).scaled(0.5)
        form = self.rng.choice([*ways])
        return applied(form, ways[form], self.term(wanted, depth), self.term(wanted, depth))

    def scaled(self, wanted, depth):
        factor, product = Quantity(self.rng.choice(DIMENSIONS)), self.algebra.product
        rest = self.term(wanted.of(over(wanted.dimension, factor.dimension)), depth)
        if self.rng.random() < 0.7:
            form = self.rng.choice(["({} * {})", "({} * {})", "times({}, {})"])
            return applied(form, product, self.term(factor, depth), rest)
        divisor = self.term(factor.of(over(PLAIN, factor.dimension)), 0)
        return applied("({} / {})", lambda a, b: product(a, b.reciprocal()), rest, divisor)

    def chosen(self, wanted, depth):
        forms = ["(if {} {{ {} }} else {{ {} }})"]
        if wanted == INT or wanted.is_real:
            forms += ["or_else(if {} {{ some({}) }} else {{ none }}, {})", "either({}, {}, {})"]
        side = self.whole if wanted == INT else lambda depth: self.term(wanted, depth)
        operands = self.condition(0), side(depth), side(0)
        return applied(self.rng.choice(forms), lambda c, a, b: a if c else b, *operands)

    def function_of(self, wanted, depth):
        dimension, chance = wanted.dimension, self.rng.random()
        if dimension == PLAIN and self.may_call_library and chance < 0.7:
            self.calls_library, form = True, self.rng.choice([*LIBRARY])
            return applied(form, LIBRARY[form], self.term(wanted, depth))
        if chance < 0.3:
            square = wanted.of(tuple(2 * n for n in dimension))
            return applied("sqrt(abs({}))", Value.root, self.term(square, depth))
        if chance < 0.5 and not any(n % 2 for n in dimension):
            root = self.term(wanted.of(tuple(n // 2 for n in dimension)), depth)
            return applied("({} ** 2)", lambda a: self.algebra.product(a, a), root)
        if chance < 0.7:
            count = applied("real({} % 9)", lambda n: real(n % 9), self.whole(depth))
            return applied("({} * {})", self.algebra.product, count, self.amount(dimension))
        if rows := self.held(lambda x: x.is_array and x.items[0] in self.reals):
            total = applied("sum({})", lambda xs: sum(xs[1:], xs[0]), self.place(rows, 0))
            factor = self.amount(over(dimension, rows.items[0].dimension))
            return applied("({} * {})", self.algebra.product, total, factor)
        return applied(
            "(-abs({}))", lambda a: a.mapped(abs, 1).scaled(-1), self.term(wanted, depth)
        )

    def thermal(self, wanted, depth):
        """A difference of temperatures, each of which has been on two or three scales."""
        scale = self.rng.choice([*DEGREES, "K"])
        points = [self.temperature(depth), self.temperature(0)]
        gap = applied(f"(in_{scale}({{}}) - in_{scale}({{}}))", operator.sub, *points)
        summed = f"(in_degC({points[0].text}) + in_degC({points[1].text}))"
        gap = self.site("unit", gap, lambda: summed)
        return applied(
            "({} / 64[K] * {})",
            lambda a, b: self.algebra.product(a.scaled(1 / 64), b),
            gap,
            self.amount(wanted.dimension),
        )

    def temperature(self, depth):
        scale, other = self.rng.choice([*DEGREES]), self.rng.choice([*DEGREES])
        reading, (degree, zero) = self.rng.randint(-40, 100), DEGREES[scale]
        return applied(
            f"({reading}[{scale}] + {{}} * 9[delta_{other}])",
            lambda a: real(zero) + real(reading * degree) + a.scaled(9 * DEGREES[other][0]),
            self.term(Quantity(PLAIN), depth),
        )

    def geometric(self, wanted, depth):
        algebra, rng = self.algebra, self.rng
        top, grade, chance = len(algebra.squares), rng.choice(wanted.grades), rng.random()
        if chance < 0.25 and grade:
            moved = self.term(wanted.of(grades=(grade,)), depth)
            return applied("({} >> {})", algebra.sandwich, self.motion(depth), moved)
        if chance < 0.35 and 0 < grade < top:
            return applied(
                "dual({})", algebra.dual, self.term(wanted.of(grades=(top - grade,)), depth)
            )
        if chance < 0.45 and wanted.is_real:
            whole = wanted.of(grades=(rng.randint(1, top),))
            blade = rng.choice(algebra.blades(whole.grades))
            return applied(
                f"{{}}.e{blade}", lambda a: a.coefficient(blade), self.term(whole, depth)
            )
        ways = []
        for r in range(1, top + 1):
            for s in range(1, top + 1):
                reached = range(abs(r - s), min(r + s, 2 * top - r - s) + 1, 2)
                ways += [("({} ^ {})", algebra.outer, r, s)] * (r + s == grade) * 3
                ways += [("({} | {})", algebra.inner, r, s)] * (abs(r - s) == grade)
                ways += [("lcontract({}, {})", algebra.contraction, r, s)] * (s - r == grade)
                ways += [("({} & {})", algebra.regressive, r, s)] * (r + s - top == grade)
                ways += [("commutator({}, {})", algebra.commutator, r, s)] * ((r, s) == (2, grade))
                if set(reached) <= set(wanted.grades):
                    ways += [("({} * ~{})", lambda a, b: algebra.product(a, b.reverse()), r, s)]
                elif grade in reached:
                    form = f"grade({{}} * {{}}, {grade})"
                    ways += [(form, lambda a, b: algebra.product(a, b).grade(grade), r, s)]
        at_hand = {n for shape in self.parameters for n in getattr(shape, "grades", ())}
        weights = [6 ** ((r in at_hand) + (s in at_hand)) for *_, r, s in ways]
        ((form, function, r, s),) = rng.choices(ways, weights)
        left = Quantity(rng.choice(DIMENSIONS), (r,))
        right = Quantity(over(wanted.dimension, left.dimension), (s,))
        return applied(form, function, self.term(left, depth), self.term(right, depth))

    def motion(self, depth):
        chance, algebra = self.rng.random(), self.algebra
        if depth > 0 and chance < 0.4:
            return applied("({} * {})", algebra.product, self.motion(depth - 1), self.motion(0))
        if depth > 0 and chance < 0.6 and self.may_call_library:
            self.calls_library = True
            return applied("exp({})", algebra.exp, self.term(Quantity(PLAIN, (2,)), 0))
        if not self.held(lambda x: x == self.rotor()):
            a, b = (0.6, 0.8) if algebra.squares["2"] > 0 else (1.25, 0.75)
            return Code(f"({a} + {b} * {algebra.name}.e12)", lambda _: Value({"": a, "12": b}, 2))
        code = self.place(self.rotor(), 0)
        return applied("(~{})", Value.reverse, code) if chance > 0.8 else code

    def whole(self, depth):
        chance = self.rng.random()
        if depth <= 0 or chance < 0.15:
            return self.place(INT, 0)
        if chance < 0.3:
            return self.chosen(INT, depth - 1)
        if chance < 0.4 and self.reals:
            return applied(
                "floor({} + 0.37)",
                lambda a: (a + real(0.37)).floor(),
                self.term(Quantity(PLAIN), 0),
            )
        other = self.literal(self.rng.choice(NUMBERS))
        other = other._replace(text=f"({other.text})") if chance < 0.65 else self.whole(depth - 2)
        form = self.rng.choice([*ON_INTS])
        return applied(form, lambda a, b: wrap(ON_INTS[form](a, b)), self.whole(depth - 1), other)

    def condition(self, depth):
        chance = self.rng.random()
        if depth > 0 and chance < 0.3:
            ways = {"({} and not {})": lambda a, b: a and not b, "({} or {})": operator.or_}
            form = self.rng.choice([*ways, "({} != {})"])
            return applied(form, ways.get(form, operator.ne), self.condition(0), self.condition(0))
        if chance < 0.6 and self.reals:
            wanted = self.rng.choice(self.reals).of()
            sides = self.rng.sample([self.term(wanted, depth), self.amount(wanted.dimension)], 2)
            if self.rng.random() < 0.5:
                return applied("({} < {})", operator.lt, *sides)
            return applied("({} >= {})", lambda a, b: not a < b, *sides)
        if chance > 0.9 and self.held(lambda x: x == BOOL):
            return self.place(BOOL, 0)
        ways = {"({} <= {})": operator.le, "({} > {})": operator.gt, "({} == {})": operator.eq}
        form, other = self.rng.choice([*ways]), self.literal(self.rng.randint(-3, 9))
        other = self.rng.choice([other, self.whole(0)])
        return applied(form, ways[form], self.whole(depth), other)
