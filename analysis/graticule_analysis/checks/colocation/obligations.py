"""Placement in SMT-LIB2. Process 3 is at column `x3` and row `y3`; clauses are named by number."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from graticule_analysis.checks.colocation.counting import Argument, Shortage
from graticule_analysis.checks.colocation.problem import AXES, Extent, Pinned, Problem, Tile
from graticule_analysis.solver import Assertion, Obligation

_NAMES = "xy"
_SEARCH_BUDGET = 10_000_000
_CHECKING_BUDGET = 200_000_000  # for questions that take no search, however long they are


def _integer(value: int) -> str:
    return str(value) if value >= 0 else f"(- {-value})"


def _all(formulas: Iterable[str]) -> str:
    return f"(and true true {' '.join(formulas)})"


def _sum(terms: Iterable[object]) -> str:
    return f"(+ 0 0 {' '.join(map(str, terms))})"


def _within(
    problem: Problem, members: Sequence[int], extent: Extent, group: int | None
) -> Iterator[str]:
    """A window that is neither one tile wide nor the whole grid starts where its group's does."""
    for axis in AXES:
        name, span = _NAMES[axis], extent[axis]
        if span == 1 < problem.grid[axis]:
            yield from (f"(= {name}{members[0]} {name}{member})" for member in members[1:])
        elif span < problem.grid[axis]:
            yield from (
                f"(<= 0 (- {name}{each} {name}_from{group}) {span - 1})" for each in members
            )


def _clauses(problem: Problem) -> Iterator[Assertion]:
    for index, clause in enumerate(problem.clauses):
        formulas: Iterable[str]
        if isinstance(clause, Pinned):
            formulas = _at(clause.process, clause.tile)
        else:
            formulas = _within(problem, clause.members, clause.extent, index)
        yield Assertion(_all(formulas), f"clause{index}")


def _at(process: int, tile: Tile) -> Iterator[str]:
    return (f"(= {_NAMES[axis]}{process} {_integer(tile[axis])})" for axis in AXES)


def _on_grid(problem: Problem, processes: Iterable[int]) -> Assertion:
    return Assertion(
        _all(
            f"(<= 0 {_NAMES[axis]}{process} {problem.grid[axis] - 1})"
            for process in processes
            for axis in AXES
        )
    )


def _unknowns(problem: Problem, processes: Sequence[int]) -> str:
    suffixes = [*map(str, processes), *(f"_from{index}" for index, _ in problem.groups())]
    return "\n".join(f"(declare-const {name}{each} Int)" for each in suffixes for name in _NAMES)


def refuting(problem: Problem, argument: Argument) -> Obligation:
    """Unsatisfiable if the clauses lead to the argument's premise and its arithmetic is right."""
    processes = problem.constrained()
    lemmas = []
    if isinstance(argument, Shortage):
        premise, conclusion = _premise(problem, argument), _enough(problem, argument)
        lemmas.append(Assertion(f"(=> {premise} {conclusion})"))
    assertions = (_on_grid(problem, processes), *lemmas, *_clauses(problem))
    return Obligation("QF_LIA", _unknowns(problem, processes), assertions, _CHECKING_BUDGET)


def _premise(problem: Problem, shortage: Shortage) -> str:
    formulas: list[str] = []
    if len(shortage.processes) > 1:
        formulas += _within(problem, shortage.processes, shortage.window, shortage.group)
    for crowd in shortage.crowds:
        formulas += _within(problem, crowd, shortage.bin, None)
    return _all(formulas)


def _enough(problem: Problem, shortage: Shortage) -> str:
    """What any placement that meets the premise would imply."""
    weights = sorted(shortage.resource.needed(problem, crowd) for crowd in shortage.crowds)
    capacity = shortage.resource.offered(problem, shortage.bin)
    if shortage.most is None:
        return f"(<= {_sum(weights)} (* {shortage.bins} {capacity}))"
    few_enough = f"(<= {len(weights)} (* {shortage.bins} {shortage.most}))"
    return f"(or {few_enough} (<= {_sum(weights[: shortage.most + 1])} {capacity}))"


def searching(problem: Problem, processes: Sequence[int]) -> Obligation:
    """Satisfiable if these processes, which include all that the clauses name, can be placed."""
    assertions = [_on_grid(problem, processes), *map(Assertion, _capacities(problem, processes))]
    if not problem.clauses:
        # Tiles are then interchangeable, so the largest processes may as well take the first.
        largest = sorted(processes, key=lambda process: -problem.sizes[process])
        assertions += (
            Assertion(f"(<= (+ x{process} (* {problem.grid[0]} y{process})) {rank})")
            for rank, process in enumerate(largest)
        )
    assertions += _clauses(problem)
    declarations = _unknowns(problem, processes)
    return Obligation("QF_LIA", declarations, tuple(assertions), _SEARCH_BUDGET, wants_model=True)


def _capacities(problem: Problem, processes: Sequence[int]) -> Iterator[str]:
    """A tile's load is checked at the first process on it, whose companions all come later."""
    for position, process in enumerate(processes):
        room = problem.memory - problem.sizes[process]
        companions = []
        for other in processes[position + 1 :]:
            shares = f"(and (= x{process} x{other}) (= y{process} y{other}))"
            if problem.slots == 1 or problem.sizes[other] > room:
                yield f"(not {shares})"
            else:
                companions.append((shares, problem.sizes[other]))
        if len(companions) >= problem.slots:
            yield f"(< {_sum(f'(ite {shares} 1 0)' for shares, _ in companions)} {problem.slots})"
        if sum(size for _, size in companions) > room:
            sizes = (f"(ite {shares} {size} 0)" for shares, size in companions)
            yield f"(<= {_sum(sizes)} {_integer(room)})"


def tiles_in(model: Iterable[tuple[str, object]], processes: Iterable[int]) -> dict[int, Tile]:
    values = {name: int(str(value)) for name, value in model}
    return {each: (values.get(f"x{each}", 0), values.get(f"y{each}", 0)) for each in processes}


def certifying(problem: Problem, tiles: Sequence[Tile]) -> Obligation:
    """Satisfiable if this placement meets every clause and overloads no tile."""
    values = {str(process): tile for process, tile in enumerate(tiles)}
    for index, group in problem.groups():
        columns, rows = zip(*(tiles[member] for member in group.members), strict=True)
        values[f"_from{index}"] = min(columns), min(rows)
    definitions = "\n".join(
        f"(define-fun {_NAMES[axis]}{suffix} () Int {_integer(tile[axis])})"
        for suffix, tile in values.items()
        for axis in AXES
    )
    hosted = defaultdict(list)
    for process, tile in enumerate(tiles):
        hosted[tile].append(process)
    assertions = [_on_grid(problem, range(len(tiles))), *_clauses(problem)]
    for tile, processes in hosted.items():
        formulas = [formula for process in processes for formula in _at(process, tile)]
        formulas.append(f"(<= {len(processes)} {problem.slots})")
        formulas.append(f"(<= {_sum(problem.sizes[each] for each in processes)} {problem.memory})")
        assertions.append(Assertion(_all(formulas)))
    return Obligation("QF_LIA", definitions, tuple(assertions), _CHECKING_BUDGET)
