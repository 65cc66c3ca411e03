"""CP-SAT, as everything here runs it: repeatably, and stopped by Ctrl-C."""

from typing import NamedTuple

from ortools.sat.python import cp_model

from graticule_analysis.interrupts import interruptibly


class Answer(NamedTuple):
    solver: cp_model.CpSolver  # has the values, if any were found
    is_found: bool
    is_proved: bool  # that they are the best, or that there are none


def solve(model: cp_model.CpModel, **parameters: float) -> Answer:
    """`max_deterministic_time` is a count of work, so every machine stops at the same point."""
    solver = cp_model.CpSolver()
    solver.parameters.random_seed = 0
    solver.parameters.num_workers = 1
    # It would take an interrupt for the end of its time, and the command would go on.
    solver.parameters.catch_sigint_signal = False
    for name, value in parameters.items():
        setattr(solver.parameters, name, value)
    status = interruptibly(lambda: solver.solve(model), solver.stop_search)
    is_found = status in (cp_model.OPTIMAL, cp_model.FEASIBLE)
    return Answer(solver, is_found, status in (cp_model.OPTIMAL, cp_model.INFEASIBLE))
