"""`graticule decompose`."""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict

from graticule.cli.console import CallError, Status, note_lines, say_exactly
from graticule.cli.files import check_rewritable, read_bytes, rewrite
from graticule.cli.project import Project, RefusedError, say_json
from graticule_backends.decomposition import Decomposition, decompose
from graticule_backends.targets import find_chip
from graticule_language.modules import keyword
from graticule_language.prose import counted, listed


def decompose_entry(project: Project, arguments: Namespace) -> Status:
    file, entry = project.load_entry(arguments)
    workspace, name = project.workspace, arguments.name
    if keyword(workspace.db, entry) not in ("fn", "kernel", "system"):
        raise CallError(f"`{name}` is not a function, a kernel or a system")
    if entry.module != file:
        raise CallError(
            f"`{name}` is declared in {project.name_file(entry.module)}; give that file"
        )
    chip = find_chip(workspace.db, file, arguments.target)
    if chip is None or chip.grid is None:
        raise CallError(
            f"`{arguments.target}` has no nodes to fit kernels to; name a chip that has"
        )
    old = read_bytes(arguments.file) if arguments.write else b""
    if arguments.write:
        check_rewritable(arguments.file)
    result = decompose(workspace.db, entry, chip, fuses=not arguments.no_fuse)
    if not isinstance(result, Decomposition):
        raise RefusedError(workspace.locate_all([result]))
    original = workspace.db.file(file) or ""
    if arguments.write and result.text != original:
        rewrite(arguments.file, old, original, result.text)
    if project.as_json:
        say_json(_json_of(result, result.text != original))
    else:
        if not arguments.write:
            say_exactly(result.text.encode())
        note_lines(_account(result, name, chip.name))
    return Status.ERRORS if result.remaining else Status.OK


def _json_of(result: Decomposition, is_changed: bool) -> dict[str, object]:
    splits = [
        {
            "original": each.original,
            "name": each.name,
            "kernels": list(map(asdict, each.kernels)),
            "channels": list(map(asdict, each.channels)),
            "traffic": each.traffic,
            "optimal": each.is_optimal,
        }
        for each in result.splits
    ]
    return {
        "changed": is_changed,
        "splits": splits,
        "fusions": list(map(asdict, result.fusions)),
        "compared": result.compared,
        "remaining": result.remaining,
        "text": result.text,
    }


def _account(result: Decomposition, name: str, chip: str) -> Iterator[str]:
    for split in result.splits:
        subject = f"`{split.original}`" + f", as `{split.name}`" * (split.name != split.original)
        least = "the least possible" if split.is_optimal else "not proved the least"
        traffic = f" and {split.traffic:,.10g} B a pass between them, {least}"
        yield f"{subject}: {counted(len(split.kernels), 'kernel')}{traffic * bool(split.channels)}"
        for kernel in split.kernels:
            needs = f", needs {listed(kernel.needs)}" if kernel.needs else ""
            yield f"  {kernel.name}: {kernel.memory:,} B{needs}"
    for fusion in result.fusions:
        nodes = listed(f"`{each}`" for each in fusion.nodes)
        saved = f"{counted(len(fusion.channels), 'channel')} and {fusion.traffic:,} B a pass"
        yield f"fused {nodes} as `{fusion.kernel}`, which saves {saved}"
    if result.splits or result.fusions:
        yield f"compared {counted(result.compared, 'output value')} before and after: the same"
    elif not result.remaining:
        yield f"`{name}` fits `{chip}` as it is, and there is nothing to fuse"
    for message in result.remaining:
        yield f"still does not fit: {message}"
