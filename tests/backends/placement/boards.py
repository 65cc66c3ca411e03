"""Small systems on chips written as text."""

from graticule_analysis.systems.flatten import network
from graticule_backends.mesh import build_system
from graticule_language.elaborate.chips import chip
from tests.support import Source

KERNELS = """
kernel echo(in x: int, out y: int) { loop { send(y, recv(x)); } }
kernel square(in x: int, out y: int) { loop { let v = recv(x); send(y, v * v); } }
kernel fork(in x: int, out a: int, out b: int) { loop { let v = recv(x); send(a, v); send(b, v); } }
kernel add(in a: int, in b: int, out y: int) { loop { send(y, recv(a) + recv(b)); } }
"""


def line(names, clauses="", kernel="echo", depth=0):
    """A pipeline through nodes of these names."""
    channels = ["x", *(f"to_{name}" for name in names[1:]), "y"]
    declared = " ".join(f"chan {each}: int depth {depth};" for each in channels[1:-1])
    nodes = (
        f"node {n} = {kernel}({channels[at]}, {channels[at + 1]});" for at, n in enumerate(names)
    )
    body = " ".join([declared, *nodes, clauses])
    return f"system top(in x: int, out y: int) on board with rules {{ {body} }}"


def source_of(board, system, rules=""):
    return Source(f"{KERNELS} chip board {{ {board} }}\npolicy rules {{ {rules} }}\n{system}")


def subject(source, has_errors=False):
    errors = [each.message for each in source.diagnostics() if each.severity == "error"]
    assert bool(errors) == has_errors, errors
    db = source.db
    return db, network(db, source.declaration("top")), chip(db, source.declaration("board"))


def built(board, system, rules="", earlier=None):
    return build_system(*subject(source_of(board, system, rules)), earlier=earlier).report


def places(report):
    return {name: tuple(at) for name, at in report["placement"].items()}


def term(report, name):
    return report["cost"]["terms"][name]["value"]


def gap(report, first, second):
    return sum(abs(a - b) for a, b in zip(*map(places(report).get, (first, second)), strict=True))
