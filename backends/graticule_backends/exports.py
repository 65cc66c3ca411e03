"""The kinds of `--emit` that write a program in another language, whatever its target."""

from graticule_backends.backend import Job
from graticule_language.chips import Chip
from graticule_language.chips.vocabulary import Family

SHADERS = ("glsl", "wgsl")
_DIALECTS = ("mlir", "clifford")


def export_kinds(chip: Chip | None) -> tuple[str, ...]:
    has_shaders = chip is None or chip.family in (Family.CPU, Family.GPU)
    return (*_DIALECTS, *(SHADERS if has_shaders else ()))


def export_files(job: Job) -> dict[str, bytes]:
    """Nothing, if `--emit` asks for something else. Raises ProgramError."""
    if job.emit == "mlir":
        from graticule_backends.mlir.module import upstream_module

        is_taken = job.chip is not None and job.chip.family is Family.AIE
        suffix, text = "upstream.mlir" if is_taken else "mlir", upstream_module(job)
    elif job.emit == "clifford":
        from graticule_backends.clifford.module import clifford_module

        suffix, text = "clifford.mlir", clifford_module(job)
    elif job.emit in SHADERS:
        from graticule_backends.shaders.function import shader

        suffix, text = job.emit, shader(job)
    else:
        return {}
    return {f"{job.stem}.{suffix}": text.encode()}
