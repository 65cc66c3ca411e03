"""`graticule chip export`."""

from argparse import Namespace

from graticule.cli.console import CallError, Status, harmless, say
from graticule.cli.files import check_replaceable, check_suffix, replacing
from graticule.cli.project import Project, RefusedError, say_json
from graticule_language import limits
from graticule_language.chips import Chip
from graticule_language.elaborate.chips import chip
from graticule_language.modules import keyword
from graticule_language.prose import counted


def export_chip(project: Project, arguments: Namespace) -> Status:
    from graticule_analysis.hardware.graphml import FORMAT, write_graphml

    check_suffix("--output", arguments.output, ".graphml")
    check_replaceable(arguments.output, "a graph", lambda file: FORMAT.encode() in file.read())
    found = named_chip(project, project.load(arguments.file), arguments.name)
    addresses = found.grid.columns * found.grid.rows if found.grid else 1
    if found.is_plain_grid and addresses > limits.FABRIC_NODES:
        raise CallError(
            f"`{found.name}` has {addresses:,} nodes, "
            f"and at most {limits.FABRIC_NODES:,} can be exported"
        )
    with replacing(arguments.output) as file:
        write_graphml(found, file)
    nodes, links = len(found.fabric.nodes), len(found.fabric.links)
    if project.as_json:
        say_json({"file": arguments.output, "nodes": nodes, "links": links})
    else:
        sizes = f"{counted(nodes, 'node')} and {counted(links, 'link')}"
        say(harmless(f"wrote {sizes} to {arguments.output}"))
    return Status.OK


def named_chip(project: Project, file: str, name: str) -> Chip:
    db, entry = project.workspace.db, project.entry(file, name)
    if keyword(db, entry) != "chip":
        raise CallError(f"`{name}` is not a chip")
    found = chip(db, entry)
    if not found:
        raise RefusedError(project.workspace.check(file))
    return found
