"""Asks the solver for a knot outright, where a period is too long to run through.

A cycle of waits at any positions of the nodes, reachable or not, is a cycle of events that each
need the next. So if no positions make one, nodes that never end cannot deadlock. The size of the
question does not depend on the rates.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

from graticule_analysis.checks.deadlock.model import Model
from graticule_analysis.checks.deadlock.obligations import Claim
from graticule_analysis.checks.deadlock.schedule import Schedule, Tail
from graticule_analysis.checks.deadlock.wiring import links
from graticule_analysis.smtlib import declared, some
from graticule_analysis.solver import Assertion, Obligation, Status

_MOST_RUNS = 256  # in all the schedules
_SOLVER_BUDGET = 2_000_000


def no_knot_anywhere(model: Model) -> Claim | None:
    """None if the model is not one for this question."""
    if not all(each.tail is Tail.REPEATS and each.cycle for each in model.schedules):
        return None
    if sum(len(schedule.runs) for schedule in model.schedules) > _MOST_RUNS:
        return None
    text = "no positions in the nodes' schedules make a cycle of waits"
    return Claim(text, _some_knot(model), Status.UNSAT)


def _some_knot(model: Model) -> Obligation:
    names: list[str] = []
    formulas: list[str] = []
    for node, schedule in enumerate(model.schedules):
        ports = sorted({run.port for run in schedule.runs})
        names += (f"{name}{node}" for name in ("cycles", "done", "port"))
        names += (f"moved{node}_{port}" for port in ports)
        formulas.append(some(_places_in(schedule, node, ports)))
    reasons: list[list[str]] = [[] for _ in model.schedules]
    for wire, (writer, out), (reader, into) in links(model.wires):
        sent, taken = (
            name if name in names else "0"
            for name in (f"moved{writer}_{out}", f"moved{reader}_{into}")
        )
        sends, takes = f"(= port{writer} {out})", f"(= port{reader} {into})"
        depth = model.wires[wire].depth
        full = f"(>= {sent} (+ {taken} {depth}))"
        empty = f"(>= {taken} (+ {sent} (ite {sends} {int(depth == 0)} 0)))"
        reasons[writer].append(f"(and {sends} (not {takes}) {full} stuck{reader})")
        reasons[reader].append(f"(and {takes} {empty} stuck{writer})")
    stuck = [f"stuck{node}" for node in range(len(reasons))]
    formulas.append(some(stuck))
    for name, causes in zip(stuck, reasons, strict=True):
        formulas.append(f"(=> {name} {some(causes)})")
    declarations = f"{declared(names, 'Int')}\n{declared(stuck, 'Bool')}"
    return Obligation("QF_LIA", declarations, tuple(map(Assertion, formulas)), _SOLVER_BUDGET)


def _places_in(schedule: Schedule, node: int, ports: Sequence[int]) -> Iterator[str]:
    """For each run, that the node is in it, with `done` of its events behind it."""
    earlier: Counter[int] = Counter()
    for index, (current, length) in enumerate(schedule.runs):
        relation = "=" if index < len(schedule.prefix) else "<="
        counts = " ".join(
            f"(= moved{node}_{port} (+ (* {schedule.cycle_rates[port]} cycles{node})"
            f" {earlier[port]} {f'done{node}' if port == current else 0}))"
            for port in ports
        )
        yield (
            f"(and (= port{node} {current}) ({relation} 0 cycles{node}) "
            f"(<= 0 done{node} {length - 1}) {counts})"
        )
        earlier[current] += length
