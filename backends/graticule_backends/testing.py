"""Runs `test` declarations, whose code sends what each assertion compares on a port of its own."""

from collections.abc import Iterator
from dataclasses import replace

from graticule_analysis.code import folding, test_code
from graticule_analysis.ir.interpreter import Budget, Send
from graticule_analysis.ir.model import Function
from graticule_backends import targets
from graticule_backends.backend import Job, Runner
from graticule_backends.errors import UsageError
from graticule_language.diagnostics import Code, Diagnostic, DiagnosticError
from graticule_language.display import show_unit
from graticule_language.formats import FLOAT64, RealFormat
from graticule_language.places import Declaration
from graticule_language.query import Database
from graticule_language.types import Array, Number, Quantity, Tuple, Type, scalar_count
from graticule_language.units.unit import Unit

TEST_TARGETS = ("reference", "cpu")
_SECONDS_A_TEST = 30


def run_test(
    db: Database, test: Declaration, target: str, number: RealFormat = FLOAT64
) -> tuple[Diagnostic, ...]:
    """The first failure of each assertion; none if the test passes."""
    if target not in TEST_TARGETS:
        raise UsageError(f"tests run on {' or '.join(f'`{each}`' for each in TEST_TARGETS)}")
    code = test_code(db, test, *folding(number))
    if isinstance(code, Diagnostic):
        return (code,)
    chip = targets.find_chip(db, test.module, target)
    runner = targets.find_backend(chip, code.place).runner(Job(db, test, code, chip, number, None))
    assert isinstance(runner, Runner)
    failures: dict[int, Diagnostic] = {}
    try:
        for event in runner.load(code, number).start(Budget(_SECONDS_A_TEST * runner.pace)):
            if isinstance(event, Send) and (problem := _problem(code, event)):
                failures.setdefault(event.port, Diagnostic(Code.TEST_FAILED, problem, event.place))
    except DiagnosticError as error:
        stopped = error.diagnostic
        if stopped.code is Code.LIMIT_EXCEEDED:
            stopped = replace(stopped, hint=None)
        return (*failures.values(), stopped)
    return tuple(failures.values())


def _problem(code: Function, event: Send) -> str | None:
    token = code.ports[event.port].token
    if not isinstance(token, Tuple):
        return None if event.row[0] else "this assertion is false"
    compared, _, step = token.items
    assert isinstance(step, Quantity)
    count, tolerance = scalar_count(compared), event.row[-1]
    pairs = zip(_cells(compared, ""), event.row[:count], event.row[count:-1], strict=True)
    # Written so that a NaN fails.
    misses = [pair for pair in pairs if not abs(pair[1] - pair[2]) <= tolerance]
    if not misses:
        return None
    (path, unit), found, wanted = misses[0]
    others = f", and so for {len(misses) - 1} more" if misses[1:] else ""
    return (
        f"{f'`{path}`' if path else 'the value'} is {_amount(found, unit)}, which is not within "
        f"{_amount(tolerance, step.unit)} of {_amount(wanted, unit)}{others}"
    )


def _cells(type_: Type, path: str) -> Iterator[tuple[str, Unit]]:
    if isinstance(type_, Array):
        for index in range(type_.length):
            yield from _cells(type_.element, f"{path}[{index}]")
    elif isinstance(type_, Quantity):
        algebra = type_.form.algebra
        for blade, _ in type_.form.stored:
            name = "" if type_.form.is_real else f".{algebra.blade_name(blade)}"
            yield path + name, type_.coefficient_unit(blade)


def _amount(number: Number, unit: Unit) -> str:
    return f"{number:.12g}" + (f"[{show_unit(unit)}]" if unit.plain.powers else "")
