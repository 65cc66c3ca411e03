"""Builds the obligation that a set of claims holds wherever the variables are in their ranges."""

import math
from dataclasses import dataclass, field

from graticule_analysis.precision.intervals import Interval
from graticule_analysis.smtlib import declared, every, real
from graticule_analysis.solver import Assertion, Obligation

_BUDGET = 500_000


@dataclass
class Claims:
    _variables: list[str] = field(default_factory=list)
    _premises: list[str] = field(default_factory=list)
    _claims: list[str] = field(default_factory=list)

    def any_of(self, name: str, span: Interval) -> str:
        """A term for any number in the range."""
        if span.is_point:
            return real(span.low)
        name = f"{name}_{len(self._variables)}"
        self._variables.append(name)
        self._premises.append(within(name, span))
        return name

    def claim(self, formula: str) -> None:
        self._claims.append(formula)

    def keeps(self, term: str, span: Interval) -> None:
        self.claim(within(term, span))

    def obligation(self) -> Obligation:
        """Unsatisfiable if every claim holds."""
        doubt = f"(not {every(self._claims)})"
        assertions = tuple(Assertion(each) for each in (*self._premises, doubt))
        return Obligation("QF_NRA", declared(self._variables, "Real"), assertions, _BUDGET)


def within(term: str, span: Interval) -> str:
    low = [f"(<= {real(span.low)} {term})"] if math.isfinite(span.low) else []
    high = [f"(<= {term} {real(span.high)})"] if math.isfinite(span.high) else []
    return every([*low, *high])
