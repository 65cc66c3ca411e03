"""Builds OpenCL C or CUDA C++ with no GPU at hand, and runs it on one."""

from collections.abc import Iterator, Sequence
from functools import partial

from graticule_analysis.ir.cost import cost_report
from graticule_analysis.ir.interpreter import Row
from graticule_analysis.ir.model import Function
from graticule_backends.abi.cells import Cells
from graticule_backends.abi.streams import Layout
from graticule_backends.artifacts import Artifacts
from graticule_backends.backend import (
    Backend,
    Description,
    FunctionRunner,
    Job,
    System,
    SystemRunner,
)
from graticule_backends.c.interface import pointers_of
from graticule_backends.c.names import Names, symbol
from graticule_backends.c.text import comment
from graticule_backends.errors import UsageError
from graticule_backends.gpu import estimates
from graticule_backends.gpu.batch import batch_kernel
from graticule_backends.gpu.languages import CUDA, OPENCL, DeviceDialect, Language, source_file
from graticule_backends.gpu.limits import refuse_unfit
from graticule_backends.gpu.plan import Plan, Variant, plan_of
from graticule_backends.gpu.schedule import StaticSchedule, schedule_of
from graticule_backends.gpu.stages import system_source
from graticule_language.diagnostics import Diagnostic
from graticule_language.display import show_type
from graticule_language.prose import counted, listed

_PACE = 500_000_000


def _language(job: Job) -> Language:
    return CUDA if job.chip and job.chip.name == "cuda" else OPENCL


def _plans(job: Job, function: Function) -> dict[str, Plan]:
    """Those of a build, by role. In `apply`, all the arguments but the last are uniform."""
    cells = Cells(job.number)
    refuse_unfit(function, cells, _language(job))
    sizes = list(map(len, pointers_of(function)))
    total, uniform = sum(sizes), sum(sizes[:-2])
    layouts = {"batch": (Layout.PACKED,) * total, "planar": (Layout.PLANAR,) * total}
    if uniform:
        layouts["apply"] = (Layout.BROADCAST,) * uniform + (Layout.PACKED,) * (total - uniform)
    return {role: plan_of(function, cells, Variant(each)) for role, each in layouts.items()}


def _schedule(job: Job, system: System) -> StaticSchedule:
    for code in dict.fromkeys(system.code):
        refuse_unfit(code, Cells(job.number), _language(job))
    return schedule_of(system, job.db.checkpoint)


def _assess(job: Job) -> tuple[Diagnostic, ...]:
    if isinstance(job.subject, System):
        _schedule(job, job.subject)
    else:
        refuse_unfit(job.subject, Cells(job.number), _language(job))
    return ()


def _describe(job: Job) -> Description:
    if isinstance(job.subject, System):
        return _describe_system(job, _schedule(job, job.subject))
    return _describe_function(job, _plans(job, job.subject))


def _describe_function(job: Job, plans: dict[str, Plan]) -> Description:
    assert job.chip
    reports = {role: estimates.kernel_report(plan, job.chip) for role, plan in plans.items()}
    lines = estimates.kernel_lines(plans["batch"], job.chip, reports["batch"])
    if plan := plans.get("apply"):
        names = listed((f"`{each.name}`" for each in plan.function.parameters[:-1]), "and")
        estimate = estimates.kernel_lines(plan, job.chip, reports["apply"])[-1]
        lines.append(estimate.replace("Estimate", f"Estimate with {names} uniform", 1))
    kernels = {
        role: {"symbol": symbol(role, job.entry.name), **report} for role, report in reports.items()
    }
    return Description({"kernels": kernels}, tuple(lines))


def _describe_system(job: Job, schedule: StaticSchedule) -> Description:
    assert job.chip
    stages, parts, cells = [], dict[str, tuple[str, ...]](), Cells(job.number)
    needs = {code: estimates.registers(code.body, cells) for code in set(schedule.system.code)}
    for at, stage in enumerate(schedule.stages, 1):
        names = [schedule.network.processes[process].name for process in stage]
        needed = sum(needs[schedule.system.code[process]] for process in stage)
        is_parallel = schedule.a_pass(stage) is not None
        stages.append({"nodes": names, "parallel": is_parallel, "registers": needed})
        why = "it is in a feedback loop" if schedule.has_feedback(stage) else "it keeps state"
        how = "a thread a pass" if is_parallel else f"one thread, as {why}"
        lines = (f"Stage {at}: {how}", f"Estimate: {estimates.registers_line(needed, job.chip)}")
        parts |= dict.fromkeys(names, lines)
    parallel = sum(each["parallel"] is True for each in stages)
    line = f"Static schedule on `{job.chip.name}`: {counted(len(stages), 'stage')}"
    line += f", {parallel} with a thread a pass"
    return Description({"stages": stages}, (line,), parts)


def _build(job: Job) -> Artifacts:
    language, subject = _language(job), job.subject
    report: dict[str, object]
    if isinstance(subject, System):
        schedule = _schedule(job, subject)
        source, kernels = system_source(schedule, language, job.number)
        report = dict(_describe_system(job, schedule).data)
        report["symbols"] = [kernel.symbol for kernel in kernels]
    else:
        plans = _plans(job, subject)
        source = _function_source(job, plans)
        report = {**cost_report(subject), **_describe_function(job, plans).data}
        report["checks"] = [check.attribute for check in subject.checks()]
    return Artifacts({f"{job.stem}.{language.suffix}": source.encode()}, report)


def _function_source(job: Job, plans: dict[str, Plan]) -> str:
    language, dialect, names, code = _language(job), DeviceDialect(job.number), Names(), []
    for role, plan in plans.items():
        tables, kernel = batch_kernel(symbol(role, job.entry.name), plan, language, dialect, names)
        about = [f"Launch any number of groups of {plan.size} threads."]
        for pointer, layout in plan.layouts.items():
            stream, batch = pointer.stream, [] if layout is Layout.BROADCAST else ["count"]
            axes = [*stream.shape, *batch] if layout is Layout.PLANAR else [*batch, *stream.shape]
            blades = f" as {', '.join(stream.blades)}" if stream.blades else ""
            shape = "".join(f"[{axis}]" for axis in axes)
            about.append(f"  {pointer.name}{shape}: {show_type(stream.leaf)}{blades}")
        code += [*tables, "", *comment(about), *kernel]
    return source_file(language, dialect, code)


def _call_all(job: Job, calls: Sequence[Sequence[Row]], steps: int | None) -> Iterator[Row]:
    from graticule_backends.gpu.device import open_device
    from graticule_backends.gpu.launching import call_all

    assert isinstance(job.subject, Function)
    if steps is not None:
        raise UsageError("a GPU counts no steps in a function, so --steps is only for systems")
    return call_all(open_device(_language(job)), job.subject, job.number, calls)


def _runner(job: Job) -> FunctionRunner:
    _assess(job)
    return FunctionRunner(partial(_call_all, job))


def _system_runner(job: Job) -> SystemRunner:
    from graticule_backends.gpu.device import open_device
    from graticule_backends.gpu.streaming import SystemProgram

    assert isinstance(job.subject, System)
    schedule = _schedule(job, job.subject)
    return SystemRunner(SystemProgram(open_device(_language(job)), schedule, job.number).run, _PACE)


BACKEND = Backend(_build, _runner, assess=_assess, describe=_describe, system_runner=_system_runner)
