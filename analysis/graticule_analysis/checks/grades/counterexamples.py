"""Small inputs for which an equation fails, confirmed by Z3."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from random import Random

from graticule_analysis.checks.grades import budgets, numeric
from graticule_analysis.checks.grades.equations import equals
from graticule_analysis.checks.grades.numeric import Values
from graticule_analysis.checks.grades.points import (
    Point,
    Sample,
    is_opaque,
    known_of,
    meets_assumptions,
)
from graticule_analysis.checks.grades.script import Script
from graticule_analysis.checks.grades.term import (
    ANY_POSITION,
    POLYNOMIAL_OPS,
    Blades,
    Equations,
    Op,
    Term,
    operands_first,
)
from graticule_analysis.checks.grades.variety import (
    Exact,
    is_exact_versor,
    simplest_point,
    small_non_versor,
    small_point,
    typical_point,
)
from graticule_analysis.checks.grades.window import degree, window_of
from graticule_analysis.smtlib import real
from graticule_analysis.solver import Assertion, Obligation, Status, discharge
from graticule_language.algebra.clifford import Algebra, Blade, in_storage_order
from graticule_language.algebra.polynomial import Polynomial, Rational
from graticule_language.query import Database

Coefficients = tuple[tuple[Blade, Fraction], ...]
Inputs = tuple[tuple[Hashable, Algebra, Coefficients], ...]

_LOOP_ROUNDS = 3
_FALLBACK_SIZES = (1, 2, 1, 2, 2, 2, 3, 2, 3, 4)  # tried before a value that is not small
_NON_VERSOR_SEED = 2  # early enough to be tried where there is work for only a few trials
_PINNED_DIGITS = 30
_CONFIRMED_DEGREE = 5_000
_READABLE_DENOMINATOR = 10**6


@dataclass(frozen=True, slots=True)
class Counterexample:
    inputs: Inputs
    found: Coefficients
    obligation: Obligation  # satisfiable


def coefficients(values: Mapping[Blade, Rational]) -> Coefficients:
    return tuple(
        (blade, Fraction(values[blade])) for blade in in_storage_order(values) if values[blade]
    )


class _Trial(Point):
    """One run of the declaration, in one round of its loops."""

    def __init__(
        self,
        db: Database,
        seed: int,
        inputs: dict[Term, Exact],
        carried: Mapping[Term, Sample],
        twins: Mapping[Term, Term],
    ) -> None:
        super().__init__(db)
        self.inputs = inputs
        self._seed = seed
        self._random = Random(seed)
        self._carried = carried
        self._twins = twins

    def next_round(self, loops: Mapping[Term, Term]) -> "_Trial":
        carried = {variable: self.sample(later) for variable, later in loops.items()}
        return _Trial(self._db, self._seed, self.inputs, carried, self._twins)

    def _free(self, term: Term, operands: Sequence[Sample]) -> Sample:
        if term.op is Op.CHOICE:
            return self._random.choice(operands)
        if term.op is Op.RECURRENCE:
            values, faithful = self._carried.get(term, operands[0])
            return Sample(values, faithful and meets_assumptions(term, values))
        if (twin := self._twins.get(term, term)) is not term:
            sample = self._free(twin, operands)
            if twin in self.inputs:
                self.inputs[term] = self.inputs[twin]
            return sample
        if is_opaque(term) or term not in self.inputs:
            point = self._drawn(term, known_of(term, operands))
            if point is None:
                return Sample({}, False)
            self.inputs[term] = point
        return Sample(numeric.decimals(self.inputs[term]), True)

    def _undefined(self, term: Term) -> Values:
        return {}

    def _drawn(self, term: Term, known: Equations) -> Exact | None:
        for point in self._small_points(term.blades, known):
            if point is not None and (not term.is_versor or is_exact_versor(point)):
                return point
        seed = self._seed % 4
        return typical_point(self._db, term.algebra, term.blades, known, term.is_versor, seed)

    def _small_points(self, blades: Blades, known: Equations) -> Iterator[Exact | None]:
        """The earliest trials have the fewest blades, and so read best."""
        if not self._seed:
            yield simplest_point(blades, known)
        elif self._seed == _NON_VERSOR_SEED and known:
            yield small_non_versor(blades, known, self._random)
        most = (1, 2, 2, 3, len(blades))[min(self._seed // 6, 4 if self._seed % 2 else 2)]
        for size in (most, *_FALLBACK_SIZES):
            yield small_point(blades, known, size, self._random)


def find_counterexample(
    db: Database, term: Term, goals: Callable[[Values], Equations], loops: Mapping[Term, Term]
) -> Counterexample | None:
    """`goals` gives the equations that a value of the term must satisfy."""
    for trial in _trials(db, term, loops):
        db.checkpoint()
        values, faithful = trial.sample(term)
        if not faithful:
            continue
        with numeric.precisely():
            residues = ((goal, numeric.residue(goal, values)) for goal in goals(values))
            broken = next((each for each in residues if each[1]), None)
        obligation = None if broken is None else _confirmation(trial, term, *broken)
        if obligation is not None:
            if discharge(db, obligation).status is not Status.SAT:
                return None
            return Counterexample(_inputs(trial), _readable(values), obligation)
    return None


def _trials(db: Database, term: Term, loops: Mapping[Term, Term]) -> Iterator[_Trial]:
    roots = (term, *loops.values())
    steps: set[Term] = set()
    for root in roots:
        steps.update(operands_first(root, lambda each: each.operands, steps))
    cost = sum(map(_cost, steps)) * (_LOOP_ROUNDS if loops else 1)
    count = max(2, min(budgets.TRIALS, budgets.TRIAL_STEPS // cost))
    # With few trials to spend, half go to inputs that have all their blades.
    seeds = range(count) if count >= 32 else (seed + 24 * (seed % 2) for seed in range(count))
    twins = _twins(steps)
    for seed in seeds:
        yield (trial := _Trial(db, seed, {}, {}, twins))
        for _ in range(_LOOP_ROUNDS - 1 if loops else 0):
            yield (trial := trial.next_round(loops))


def _twins(steps: set[Term]) -> Mapping[Term, Term]:
    """Array elements that a trial must make equal, each with the one whose value it takes.

    An element of a comprehension does not say which elements it was made from, so only an array
    that is the same throughout is sure to be a real input.
    """
    if not any(map(_is_picked_from_comprehension, steps)):
        return {}
    symbols = sorted((each for each in steps if each.op is Op.SYMBOL), key=lambda each: each.age)
    paths = {symbol: _path(symbol.data) for symbol in symbols}
    indexed = {
        (path[0], depth)
        for path in paths.values()
        for depth, step in enumerate(path)
        if depth and isinstance(step, Term)
    }
    firsts: dict[Hashable, Term] = {}
    twins = {}
    for symbol, path in paths.items():
        family = tuple(None if (path[0], at) in indexed else step for at, step in enumerate(path))
        twins[symbol] = firsts.setdefault((family, symbol.blades, symbol.given), symbol)
    return twins


def _is_picked_from_comprehension(term: Term) -> bool:
    match term.op, term.data:
        case Op.CHOICE, (Term(op=Op.UNIFORM), position):
            return isinstance(position, int) or position.data != ANY_POSITION
    return False


def _path(key: Hashable) -> tuple[Hashable, ...]:
    """The key of the whole that a symbol is an item of, and the positions that lead to it."""
    match key:
        case (parent, int() | Term() as position):
            return (*_path(parent), position)
    return (key,)


def _cost(term: Term) -> int:
    if term.op in (Op.SINE, Op.COSINE, Op.EXPONENTIAL):
        return 40 * (10 + len(term.blades) ** 2)
    if term.op is Op.PRODUCT:
        return 10 + len(term.data.entries) // 4
    return 10 + len(term.blades) + 10 * sum(len(each.terms) for each in term.given)


def _confirmation(
    trial: _Trial, term: Term, goal: Polynomial, residue: Decimal
) -> Obligation | None:
    """The inputs satisfy their facts, and the goal is far from zero.

    The values of functions, branches and loops are given too, rounded where they must be.
    """
    terms = operands_first(term, lambda each: each.operands if each.op in POLYNOMIAL_OPS else ())
    opened = {each for each in terms if each.op in POLYNOMIAL_OPS}
    leaves = {each: trial.sample(each).values for each in terms if each not in opened}
    numbers = (residue, *(value for values in leaves.values() for value in values.values()))
    if not all(map(numeric.is_moderate, (*numbers, *trial.sample(term).values.values()))):
        return None

    def pins(leaf: Term) -> Equations:
        values = leaves[leaf]
        rounded = {blade: numeric.rounded(values[blade], _PINNED_DIGITS) for blade in values}
        point: Mapping[Blade, Rational] = trial.inputs.get(leaf, rounded)
        return tuple(equals(blade, point.get(blade, 0)) for blade in sorted(leaf.blades))

    window = window_of(terms, opened, pins)
    if degree(window) > _CONFIRMED_DEGREE:
        return None
    script = Script(window)
    formulas = [
        f"(= {script.at(number, equation)} 0.0)"
        for number, each in enumerate(terms)
        if each in trial.inputs
        for equation in each.given
    ]
    margin = real(numeric.rounded(residue, 1) / 2)
    formulas.append(f"({'>' if residue > 0 else '<'} {script.at(-1, goal)} {margin})")
    return Obligation("QF_NRA", script.declarations, tuple(map(Assertion, formulas)))


def _inputs(trial: _Trial) -> Inputs:
    if any(map(is_opaque, trial.inputs)):
        return ()  # that function's value was chosen, not worked out from the inputs
    symbols = sorted(trial.inputs, key=lambda symbol: symbol.age)
    return tuple((each.data, each.algebra, coefficients(trial.inputs[each])) for each in symbols)


def _readable(values: Values) -> Coefficients:
    def nearest(value: Decimal) -> Fraction:
        precise = numeric.rounded(value, _PINNED_DIGITS)
        simple = precise.limit_denominator(_READABLE_DENOMINATOR)
        return (
            simple if abs(simple - precise) * 10**20 < abs(precise) else numeric.rounded(value, 6)
        )

    return coefficients({blade: nearest(value) for blade, value in values.items()})
