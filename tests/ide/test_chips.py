"""The editor's answers inside a chip. `$0` marks the cursor."""

import pytest

from graticule_ide import chips
from graticule_ide.completion import complete
from graticule_ide.half_typed.signature_help import signature_help
from graticule_ide.hover import hover
from tests.ide.fixture import project

BEFORE = "const level = 2;\nchip core { topology = grid(2, 2); }\nchip c { "


def hovered(text):
    found = project(BEFORE + text)
    return hover(found.db, found.file, found.offset).page.markdown


@pytest.mark.parametrize(
    ("text", "offered", "withheld"),
    [
        ("topology = $0", {"torus", "shared", "core", "ga144"}, {"c", "level", "sqrt"}),
        ("topology = islands($0", {"carpet", "core"}, {"shared"}),
        ("topology = carpet($0", {"level"}, {"grid"}),
        ("topology = tree(core, 2, la$0", {"lateral ="}, {"leaf ="}),
        ("topology = ifs(2, [$0", {"map"}, {"grid"}),
        ("link_kind = $0", {"bus", "buffered"}, {"level"}),
        ("classes = [big(row == 0, operations = [op, $0", {"mul"}, {"int8"}),
        ("classes = [big(all, slots = 2, $0", {"memory =", "op_time ="}, {"slots =", "sqrt"}),
        ("classes = [big(all)]; dead = edge and $0", {"big", "row", "level"}, {"grid"}),
        ("dead = row == $0", {"column", "level"}, {"edge"}),
        ("links = [$0", {"wrap", "bridge"}, {"root"}),
        ("links = [fast($0", {"step =", "latency ="}, {"memory ="}),
    ],
)
def test_completion(text, offered, withheld):
    found = project(BEFORE + text)
    labels = {each.label for each in complete(found.workspace, found.file, found.offset).items}
    assert offered <= labels and not withheld & labels


def test_a_unit_of_the_settings_dimension_comes_first():
    found = project(BEFORE + "links = [fast(latency = 1[$0")
    assert complete(found.workspace, found.file, found.offset).items[0].label == "s"


def test_signature_help_follows_named_arguments():
    found = project(BEFORE + "topology = tree(core, 2, seed = $0")
    shown = signature_help(found.db, found.file, found.offset)
    assert shown.label.startswith("tree(leaf: topology, branches: int") and shown.active == 4


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("topology = car$0pet(level); }", "8^level"),
        ("topology = carpet(le$0vel); }", "Value: 2"),
        ("topology = nest(co$0re, core); }", "Diameter: 2 hops"),
        ("topology = core; dead = r$0ow == 0; }", "The node's row"),
        ("topology = torus(3, 3); links = [wr$0ap(lanes = 1)]; }", "close the rings"),
        ("topology = torus(3, 3); links = [wrap(lat$0ency = 0)]; }", "real[s]"),
        ("topology = carpet(1); }\nchip d { topology = $0c; }", "2 links dividing 4 nodes from 4"),
    ],
)
def test_hover(text, words):
    assert words in hovered(text).replace("\\", "")


def test_a_hover_does_not_wait_for_a_huge_chip(monkeypatch):
    monkeypatch.setattr(chips, "_MOST_NODES_WHILE_TYPING", 7)
    shown = hovered("topology = carpet(1); }\nchip d { topology = $0c; }")
    assert "8 nodes" in shown and "graticule inspect" in shown and "Fiedler" not in shown
