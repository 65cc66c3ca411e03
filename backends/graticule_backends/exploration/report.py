"""A finished sweep, as JSON and as tables."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import astuple, replace
from typing import NamedTuple

from graticule_analysis.amounts import amount
from graticule_analysis.costs import BASIS
from graticule_backends.exploration.front import pareto_front
from graticule_backends.exploration.points import (
    DEFAULT_POLICY,
    Estimate,
    Figures,
    Outcome,
    Point,
    Setback,
    outcome_to_json,
)
from graticule_backends.tables import table
from graticule_language.prose import counted, listed

SQUARE_MILLIMETRE = 1e-6
CAVEAT = "Estimates from the chips' stated or assumed costs; none was compared with hardware."


class Row(NamedTuple):
    """Points that differ only in their policy, and came out the same."""

    point: Point  # without one
    policies: tuple[str, ...]  # empty if the sweep has none
    outcome: Outcome

    def cells(self) -> list[str]:
        constants = ", ".join(f"{name}={value}" for name, value in self.point.constants)
        cells = (self.point.chip, self.point.topology, constants, ", ".join(self.policies))
        return [" ".join(each.split()) for each in cells if each]

    def headings(self) -> list[str]:
        _, topology, constants, _ = astuple(self.point)
        varied = {"topology": topology, "constants": constants, "policy": self.policies}
        return ["chip", *(name for name, value in varied.items() if value)]

    def label(self) -> str:
        *cells, last = self.cells()
        return " ".join([*cells, f"with {last}" if self.policies else last])


class Report:
    def __init__(self, system: str, outcomes: Mapping[Point, Outcome]) -> None:
        """`outcomes` is in the order of the sweep."""
        self.system = system
        self._outcomes = outcomes
        self._figures = {
            at: each.figures
            for at, each in enumerate(outcomes.values())
            if isinstance(each, Estimate)
        }
        front = pareto_front(self._figures.values())
        # Points with equal figures share a number.
        self.numbers = {figures: number for number, figures in enumerate(front, 1)}
        on_front = (at for at, each in self._figures.items() if each in self.numbers)
        self._front = sorted(on_front, key=self._figures.__getitem__)
        self._rows = _rows(outcomes)

    def placed(self) -> list[tuple[Row, Estimate]]:
        """By rising energy."""
        found = [(row, row.outcome) for row in self._rows if isinstance(row.outcome, Estimate)]
        return sorted(found, key=lambda each: each[1].figures)

    def to_json(self) -> dict[str, object]:
        front = set(self._front)
        points = [
            {**point.to_json(), **outcome_to_json(outcome), "on_front": at in front}
            for at, (point, outcome) in enumerate(self._outcomes.items())
        ]
        return {"system": self.system, "basis": BASIS, "points": points, "front": self._front}

    def headline(self) -> str:
        placed = f"{len(self._figures):,} placed, {len(self._front):,} on the front"
        return f"{counted(len(self._outcomes), 'point')}: {placed}"

    def lines(self) -> Iterator[str]:
        yield f"explored `{self.system}` at {self.headline()}"
        if placed := self.placed():
            front = [self._cells(*each) for each in placed if each[1].figures in self.numbers]
            others = [self._cells(*each) for each in placed if each[1].figures not in self.numbers]
            figures = ("energy a period", "latency", "area", "hops")
            lines = table([("", *self._rows[0].headings(), *figures, ""), *front, *others])
            yield from (CAVEAT, "", "On the front:", *lines[: len(front) + 1])
            if others:
                yield from ("", "Dominated:", *lines[len(front) + 1 :])
        setbacks = [
            ("", *row.cells(), _reason(row.outcome))
            for row in self._rows
            if isinstance(row.outcome, Setback)
        ]
        if setbacks:
            yield from ("", "Not placed:", *table(setbacks))

    def _cells(self, row: Row, found: Estimate) -> tuple[str, ...]:
        doubts = listed(f"`{each}`" for each in found.undecided_requirements)
        number, remark = str(self.numbers.get(found.figures, "")), doubts and f"undecided: {doubts}"
        return (number, *row.cells(), *amounts(found.figures), f"{found.hops:,}", remark)


def _rows(outcomes: Mapping[Point, Outcome]) -> list[Row]:
    has_policies = any(point.policy for point in outcomes)
    alike: defaultdict[tuple[Point, Outcome], list[str]] = defaultdict(list)
    for point, outcome in outcomes.items():
        # Only JSON says which placements were proved the best.
        shown = replace(outcome, optimal=False) if isinstance(outcome, Estimate) else outcome
        alike[replace(point, policy=None), shown].append(point.policy or DEFAULT_POLICY)
    return [
        Row(point, tuple(policies) if has_policies else (), outcome)
        for (point, outcome), policies in alike.items()
    ]


def amounts(figures: Figures) -> tuple[str, str, str]:
    energy, latency, area = figures
    millimetres = float(f"{area / SQUARE_MILLIMETRE:.4g}")
    return amount(energy, "J"), amount(latency, "s"), f"{millimetres:,.10g} mm²"


def _reason(setback: Setback) -> str:
    code = f"[{setback.code}]" if setback.code else ""
    place = f" ({setback.file}:{setback.line})" if setback.file else ""
    return f"{setback.verdict}{code}: {setback.reason}{place}"
