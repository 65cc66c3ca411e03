"""Terms with operators, so that a test reads like the program it stands for."""

from dataclasses import dataclass, replace
from fractions import Fraction

import cvc5

from graticule_analysis.checks.grades import Term, Terms
from graticule_language.algebra.clifford import REALS, Algebra, Product
from graticule_language.places import Declaration
from graticule_language.query import Database
from graticule_language.types import REAL, Fact, Form, Quantity


@dataclass(frozen=True)
class Value:
    bench: "Bench"
    term: Term

    def apply(self, name, *others):
        operands = (each.term if isinstance(each, Value) else each for each in others)
        return Value(self.bench, getattr(self.bench.terms, name)(self.term, *operands))

    def product(self, kind, other):
        other = self.bench.lift(other)
        return Value(self.bench, self.bench.terms.product(kind, self.term, other.term))

    def __add__(self, other):
        return self.apply("add", self.bench.lift(other))

    def __sub__(self, other):
        return self + -self.bench.lift(other)

    def __rsub__(self, other):
        return -self + other

    def __mul__(self, other):
        return self.product(Product.GEOMETRIC, other)

    def __xor__(self, other):
        return self.product(Product.OUTER, other)

    def __truediv__(self, other):
        return self * self.bench.lift(other).apply("inverse")

    def __pow__(self, exponent):
        return self.apply("power", Fraction(exponent))

    def __rshift__(self, other):
        return self.apply("sandwich", other)

    def __neg__(self):
        return self.apply("negate")

    def __invert__(self):
        return self.apply("reverse")

    __radd__, __rmul__ = __add__, __mul__

    def at(self, blade):
        return self.apply("coefficient", self.term.algebra.parse_blade(blade)[0])

    @property
    def blades(self):
        return {self.term.algebra.blade_name(each) for each in self.bench.terms.blades(self.term)}

    @property
    def grades(self):
        return {len(name) - 1 for name in self.blades}

    @property
    def type(self):
        return Quantity(form=Form.of(self.term.algebra, self.bench.terms.blades(self.term)))

    def misfit(self, expected):
        return self.bench.terms.fit(self.term, self.type, expected)

    def fits(self, expected):
        return self.misfit(expected) is None


class Bench:
    def __init__(self, db=None):
        self.db = db or Database()
        self.terms = Terms(self.db)

    def __call__(self, names, type_=REAL):
        values = [Value(self, self.terms.symbol(name, type_)) for name in names.split()]
        return values if len(values) > 1 else values[0]

    def lift(self, value):
        if isinstance(value, Value):
            return value
        return Value(self, self.terms.constant(REALS, {0: value}))

    def blades(self, algebra, names):
        parsed = map(algebra.parse_blade, names.split())
        return [Value(self, self.terms.constant(algebra, {blade: sign})) for blade, sign in parsed]

    def choice(self, key, *values):
        terms = [self.lift(each).term for each in values]
        return Value(self, self.terms.choice(key, REAL, terms))

    def loop(self, key, type_, initial, body):
        """The variable after any number of rounds."""
        variable = Value(self, self.terms.recurrence(key, type_, self.lift(initial).term))
        self.terms.close(variable.term, body(variable).term)
        return variable


def clifford(positive, negative=0, null=0):
    return Algebra.clifford(Declaration("test.grat", "A"), positive, negative, null)


def graded(algebra, *grades):
    return Quantity(form=Form.of(algebra, algebra.of_grades(grades)))


def where(type_, text, difference):
    bench = Bench()
    subject = bench("self", type_)
    fact = Fact(text, bench.terms.polynomials(difference(subject).term, subject.term))
    return replace(type_, form=replace(type_.form, facts=(*type_.form.facts, fact)))


def unit(type_):
    return where(type_, "self * ~self == 1", lambda x: x * ~x - 1)


def second_opinion(obligation):
    """cvc5's verdict."""
    manager = cvc5.TermManager()
    solver = cvc5.Solver(manager)
    solver.setOption("rlimit", "20000000")
    parser = cvc5.InputParser(solver)
    script = f"(set-logic {obligation.logic})\n{obligation.script()}\n"
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, script, "obligation")
    while not (command := parser.nextCommand()).isNull():
        assert "error" not in command.invoke(solver, parser.getSymbolManager())
    return str(solver.checkSat())


G2, G3, G6 = clifford(2), clifford(3), clifford(6)
PGA, STA, CGA = clifford(3, 0, 1), clifford(1, 3), clifford(4, 1)
VECTOR, ROTOR = graded(G3, 1), unit(graded(G3, 0, 2))
LINE, EVEN = graded(PGA, 2), graded(PGA, 0, 2, 4)
MOTOR = unit(EVEN)
POINT = where(graded(PGA, 3), "self.e123 == 1", lambda x: x.at("e123") - 1)
