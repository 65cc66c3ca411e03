"""Builds objects for the host processor, and runs programs natively."""

from collections import Counter
from dataclasses import asdict

from graticule_analysis.ir.cost import cost
from graticule_analysis.ir.model import Function
from graticule_backends.artifacts import Artifacts
from graticule_backends.backend import Backend, Job, Runner, System
from graticule_backends.cpu.cells import Cells
from graticule_backends.cpu.exports import Entry, symbol, write_entry
from graticule_backends.cpu.header import ExportedKernel, function_header, system_header
from graticule_backends.cpu.machine import Processor, compile_module
from graticule_backends.cpu.program import RUNNER
from graticule_backends.cpu.resumable import write_resumable
from graticule_backends.cpu.writer import Module

_LISTINGS = {"llvm": "ll", "asm": "s"}


def _build(job: Job) -> Artifacts:
    module, cells, processor = Module(), Cells(job.number), Processor.host()
    if isinstance(job.subject, System):
        header, report = _write_system(module, job.subject, cells)
    else:
        header, report = _write_function(module, job.entry.name, job.subject, cells, processor)
    compiled = compile_module(module, processor, job.emit)
    files = {f"{job.stem}.o": compiled.object_code, f"{job.stem}.h": header.encode()}
    if job.emit in _LISTINGS and compiled.listing is not None:
        files[f"{job.stem}.{_LISTINGS[job.emit]}"] = compiled.listing.encode()
    host = {
        "triple": processor.triple,
        "name": processor.name,
        "vector_bits": 8 * processor.vector_bytes,
    }
    return Artifacts(files, {"cpu": host, **report})


def _write_function(
    module: Module, name: str, function: Function, cells: Cells, processor: Processor
) -> tuple[str, dict[str, object]]:
    scratch_bytes = max(
        write_entry(module, entry, name, function, cells, processor.vector_bytes) for entry in Entry
    )
    report = {
        "cost": asdict(cost(function)),
        "symbols": {entry.value: symbol(entry.value, name) for entry in Entry},
        "scratch_bytes": scratch_bytes,
    }
    return function_header(name, function, cells, scratch_bytes), report


def _write_system(module: Module, system: System, cells: Cells) -> tuple[str, dict[str, object]]:
    network = system.network
    nodes: dict[Function, list[int]] = {}
    for number, function in enumerate(system.code):
        nodes.setdefault(function, []).append(number)
    kernels, variants = [], Counter[str]()
    for function, processes in nodes.items():
        name = f"{network.name}_{function.name}_{variants[function.name]}"
        variants[function.name] += 1
        frame = write_resumable(module, symbol("resume", name), function, cells)
        kernels.append(ExportedKernel(name, function, frame, tuple(processes)))
    described = [
        {
            "symbol": symbol("resume", kernel.name),
            "state_bytes": kernel.frame.size,
            "nodes": [network.processes[number].name for number in kernel.processes],
        }
        for kernel in kernels
    ]
    return system_header(network, kernels, cells), {"kernels": described}


def _runner(job: Job) -> Runner:
    return RUNNER


BACKEND = Backend(_build, _runner, listings=tuple(_LISTINGS))
