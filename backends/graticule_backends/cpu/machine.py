"""The only module that talks to LLVM: it optimises, emits and loads code for a processor."""

import ctypes
from dataclasses import dataclass
from typing import Any

import llvmlite.binding as llvm

from graticule_backends.cpu.writer import Module

# LLVM's optimisers take more than linear time. Longer routines get its quick code generator.
_OPTIMISED_LINES = 30_000

NATIVE = "native"
# Each one's part of the triple, LLVM's name for the processor, and the vectors that this implies.
_PORTABLE = {
    "x86_64": ("x86_64", "x86-64", ""),
    "x86_64-v2": ("x86_64", "x86-64-v2", ""),
    "x86_64-v3": ("x86_64", "x86-64-v3", "+avx"),
    "x86_64-v4": ("x86_64", "x86-64-v4", "+avx512f"),
    "aarch64": ("aarch64", "generic", "+neon"),
}
ARCHITECTURES = (NATIVE, *_PORTABLE)


@dataclass(frozen=True, slots=True)
class Processor:
    triple: str
    name: str
    features: str

    @staticmethod
    def host() -> "Processor":
        features = llvm.get_host_cpu_features().flatten()
        return Processor(llvm.get_process_triple(), llvm.get_host_cpu_name(), features)

    @staticmethod
    def of(architecture: str) -> "Processor":
        """Under the host's operating system. Only `NATIVE` depends on the host's processor."""
        if architecture == NATIVE:
            return Processor.host()
        family, name, features = _PORTABLE[architecture]
        _, system = llvm.get_process_triple().split("-", 1)
        return Processor(f"{family}-{system}", name, features)

    @property
    def vector_bytes(self) -> int:
        features = self.features.split(",")
        return 64 if "+avx512f" in features else 32 if "+avx" in features else 16


@dataclass(frozen=True, slots=True)
class Compiled:
    object_code: bytes
    listing: str | None


def compile_module(module: Module, processor: Processor, listing: str | None = None) -> Compiled:
    """`listing` may ask for the optimised `llvm` or for the `asm`."""
    level = 2 if module.longest_routine <= _OPTIMISED_LINES else 0
    return compile_assembly(str(module), level, processor, listing)


def compile_assembly(
    text: str, level: int, processor: Processor, listing: str | None = None
) -> Compiled:
    machine = _machine(processor, level)
    # A context of its own frees the module's types and constants along with it.
    with llvm.create_context() as context, llvm.parse_assembly(text, context) as parsed:
        parsed.name, parsed.triple = "graticule", processor.triple
        parsed.data_layout = str(machine.target_data)
        parsed.verify()
        tuning = llvm.create_pipeline_tuning_options(level)
        with (
            llvm.create_pass_builder(machine, tuning) as builder,
            builder.getModulePassManager() as passes,
        ):
            passes.run(parsed, builder)
        listed = str(parsed) if listing == "llvm" else None
        if listing == "asm":
            # Generating code changes the module that it is given.
            with parsed.clone() as copy:
                listed = machine.emit_assembly(copy)
        return Compiled(machine.emit_object(parsed), listed)


def link(object_code: bytes, symbol: str, result: type, *parameters: type) -> Any:
    """A function of an object, in this process for as long as it is referred to.

    Calling it releases the GIL.
    """
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _machine(Processor.host(), 0))
    engine.add_object_file(llvm.ObjectFileRef.from_data(object_code))
    engine.finalize_object()
    function: Any = ctypes.CFUNCTYPE(result, *parameters)(engine.get_function_address(symbol))
    function.engine = engine
    return function


def _machine(processor: Processor, level: int) -> Any:
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    return llvm.Target.from_triple(processor.triple).create_target_machine(
        processor.name, processor.features, opt=level, reloc="pic", codemodel="small"
    )
