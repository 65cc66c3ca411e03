"""Made-up inputs for the test bench that a build writes, and the interpreter's outputs for them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from random import Random

from graticule_analysis.ir.interpreter import Budget, Program, Row, Send
from graticule_analysis.ir.model import Function
from graticule_backends.backend import ARGUMENTS, RESULT, System
from graticule_backends.fpga.bench import Trial
from graticule_backends.fpga.design import Design
from graticule_backends.running.assumptions import violation, within
from graticule_backends.running.calls import as_token
from graticule_backends.running.scheduler import Allowance, Scheduler
from graticule_language.diagnostics import Code, DiagnosticError
from graticule_language.formats import INT32
from graticule_language.types import Array, Direction, Int, Number, Quantity, Struct, Tuple, Type

_CALLS, _TAKEN = 16, 64
_TOKENS = (64, 4, 1024)  # on each input: the first of these that gives some output
_STEPS = 1_000_000  # of the interpreter
_CYCLES = 100_000_000
_SPREADS = (1000, 8, 2)  # of a number with no range: a small one is likelier to pass a check
_TRIES = 200


def sample_trial(design: Design, seed: int = 1) -> Trial:
    """Inputs on which the program stops are left out."""
    subject, random = design.job.subject, Random(seed)
    if isinstance(subject, System):
        return _of_system(design, subject, random, seed)
    calls, results = _of_function(design, subject, random)
    return Trial({ARGUMENTS: calls}, {RESULT: results}, _CYCLES, seed=seed)


def _of_function(design: Design, code: Function, random: Random) -> tuple[list[Row], list[Row]]:
    program, budget = Program(code, design.job.number), Budget(_STEPS)
    calls, results = list[Row](), list[Row]()
    for attempt in range(_TRIES):
        if len(calls) == _CALLS or budget.left < 0:
            break
        spread = _SPREADS[attempt % len(_SPREADS)]
        try:
            rows = [tuple(_value(each.type, random, spread)) for each in code.parameters]
            results.append(program.call(rows, budget))
        except (DiagnosticError, _NoValueError):
            continue
        calls.append(as_token(rows))
    return calls, results


def _of_system(design: Design, system: System, random: Random, seed: int) -> Trial:
    ports, channels = design.topology.ports(Direction.IN), system.network.channels
    nothing = dict.fromkeys(range(len(channels)), ())
    trial = Trial(nothing, nothing, _CYCLES, take=0, seed=seed)
    for tokens in _TOKENS:
        for spread in _SPREADS:
            try:
                inputs = {
                    at: [tuple(_value(channels[at].token, random, spread)) for _ in range(tokens)]
                    for at in ports
                }
                run = interpreter(design, system, inputs, Allowance(_STEPS, 1), _TAKEN)
                outputs = run.run().outputs
            except _NoValueError:
                return trial
            except DiagnosticError as error:
                if error.diagnostic.code is Code.OUT_OF_RANGE:
                    continue
                break
            is_held = any(isinstance(each.waiting, Send) for each in run.nodes)
            trial = Trial(inputs, outputs, _CYCLES, take=_TAKEN, seed=seed, may_run_on=is_held)
            if not outputs or any(outputs.values()):
                return trial
            break
    return trial


def interpreter(
    design: Design,
    system: System,
    inputs: Mapping[int, Sequence[Row]],
    allowance: Allowance,
    take: int | None,
) -> Scheduler:
    programs = {code: Program(code, design.job.number) for code in dict.fromkeys(system.code)}
    kernels = [programs[code] for code in system.code]
    return Scheduler(system.network, kernels, inputs, allowance, take)


class _NoValueError(Exception):
    """No value was found that is within its type's range and has its facts."""


def _value(type_: Type, random: Random, spread: int) -> Iterator[Number]:
    match type_:
        case Tuple(items) | Struct(items=items):
            for item in items:
                yield from _value(item, random, spread)
        case Array(element, length):
            for _ in range(length):
                yield from _value(element, random, spread)
        case Int(own, bounds):
            own, (low, high) = own or INT32, bounds.whole if bounds else (-spread, spread)
            low, high = max(low, own.lowest), min(high, own.highest)
            if low > high:
                raise _NoValueError
            yield random.randint(low, high)
        case Quantity():
            yield from _coefficients(type_, random, spread)
        case _:
            yield random.random() < 0.5


def _coefficients(type_: Quantity, random: Random, spread: int) -> list[float]:
    """With facts, ever fewer blades are tried, scaled to a norm of one."""
    form, bounds = type_.form, type_.bounds
    low, high = (bounds.low, bounds.high) if bounds else (-spread, spread)
    for attempt in range(_TRIES):
        values = [random.uniform(low, high) for _ in form.stored]
        if attempt:
            share = 1 / (1 + attempt / 20)
            values = [each * (random.random() < share) for each in values]
            values = [each / (math.hypot(*values) or 1) for each in values]
        if type_.format:
            values = [*map(type_.format.round, values)]
        blades = {blade: sign * x for (blade, sign), x in zip(form.stored, values, strict=True)}
        blades |= {blade: float(each) for blade, each in form.fixed}
        is_inside = not bounds or all(within(bounds, each) for each in values)
        if is_inside and all(violation(fact, blades) is None for fact in form.facts):
            return values
    raise _NoValueError
