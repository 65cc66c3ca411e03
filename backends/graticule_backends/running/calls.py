"""Runs a function on one object of arguments, or on each of a list."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from graticule_analysis.ir.arithmetic import NumberFormat
from graticule_analysis.ir.interpreter import Row
from graticule_analysis.ir.model import Function
from graticule_backends.backend import (
    ARGUMENTS,
    RESULT,
    CallAll,
    FunctionRunner,
    Runner,
    RunSystem,
)
from graticule_backends.errors import RowError, reading_row
from graticule_backends.running.scheduler import Allowance
from graticule_backends.running.values import Decoder, describe, encode, names_of
from graticule_language.diagnostics import Code, Diagnostic, DiagnosticError
from graticule_language.display import show_type
from graticule_language.prose import quoted
from graticule_language.suggestions import look_alike

# A function always ends, so by default it gets longer than a system that makes no progress.
_DEFAULT_SECONDS = 10


def run_calls(
    function: Function,
    runner: Runner | FunctionRunner,
    number: NumberFormat,
    data: object,
    steps: int | None,
) -> object:
    """`steps` is for all the calls together; the default is for each.

    Raises DiagnosticError or RowError.
    """
    calls = enumerate(data) if isinstance(data, list) else [(None, data)]
    inputs = []
    for index, each in calls:
        with reading_row(index):
            inputs.append((index, _arguments(function, runner.checks_inputs, number, each, index)))
    arguments = [rows for _, rows in inputs]
    if isinstance(runner, FunctionRunner):
        answers = runner.call_all(arguments, steps)
    else:
        program, allowances = runner.load(function, number), _allowances(steps, runner.pace)
        answers = (program.call(rows, next(allowances).budget) for rows in arguments)
    results = []
    for index, _ in inputs:
        try:
            row = next(answers)
        except DiagnosticError as error:
            if index is None:
                raise
            message = f"{error.diagnostic.message}, with the input `[{index}]`"
            diagnostic = replace(error.diagnostic, message=message)
            raise RowError(diagnostic, index, is_bad_input=False) from None
        results.append({"result": encode(function.result, row)})
    return results if isinstance(data, list) else results[0]


def as_token(arguments: Sequence[Row]) -> Row:
    return tuple(cell for row in arguments for cell in row)


def run_for_each_call(run: RunSystem, pace: int) -> CallAll:
    """For a function that is built as a system."""

    def call_all(calls: Sequence[Sequence[Row]], steps: int | None) -> Iterator[Row]:
        for arguments, allowance in zip(calls, _allowances(steps, pace), strict=False):
            yield run({ARGUMENTS: [as_token(arguments)]}, allowance, 1).outputs[RESULT][0]

    return call_all


def _allowances(steps: int | None, pace: int) -> Iterator[Allowance]:
    shared = None if steps is None else Allowance(steps, pace)
    while True:
        yield shared or Allowance(_DEFAULT_SECONDS * pace, pace)


def _arguments(
    function: Function, is_checked: bool, number: NumberFormat, data: object, index: int | None
) -> list[Row]:
    subject, prefix = (
        ("the input", "") if index is None else (f"the input `[{index}]`", f"[{index}].")
    )
    names = [parameter.name for parameter in function.parameters]
    hint = f"the parameters of `{function.name}` are {names_of(names)}"
    if not isinstance(data, dict):
        message = f"{subject} should be an object of arguments by name, but is {describe(data)}"
        raise DiagnosticError(Diagnostic(Code.TYPE_MISMATCH, message, function.place, hint=hint))
    for key in data:
        if key not in names:
            hint = look_alike(str(key), names) or hint
            message = f"{subject} has {quoted(key)}, which is not a parameter of `{function.name}`"
            raise DiagnosticError(Diagnostic(Code.UNKNOWN_NAME, message, function.place, hint=hint))
    rows = []
    for parameter in function.parameters:
        name, place = parameter.name, parameter.place
        if name not in data:
            message = (
                f"{subject} has no value for the parameter `{name}: {show_type(parameter.type)}`"
            )
            raise DiagnosticError(Diagnostic(Code.TYPE_MISMATCH, message, place, hint=hint))
        decoder = Decoder(place, number, is_checked)
        rows.append(decoder.row(parameter.type, data[name], prefix + name))
    return rows
