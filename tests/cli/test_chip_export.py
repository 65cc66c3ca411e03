import math
from pathlib import Path
from xml.etree import ElementTree

import networkx
import pytest

BOARD = {
    "board.grat": """
chip board {
    topology = islands(grid(2, 1), 2, 1);
    domain = "<a&b>";
    classes = [bridge(slots = 0, memory = 1[KiB], formats = [int8, fixed])];
    links = [bridge(one_way = true, latency = 2[ns])];
    boundary = (0, 0);
}
chip vast { topology = grid(1000, 1000); }
chip faulty { topology = carpet(-1); }
const N = 1;
"""
}


def test_the_export_reads_back(graticule):
    done = graticule("chip export board.grat board -o out.graphml --format json", BOARD)
    assert done.json == {"file": "out.graphml", "nodes": 6, "links": 5}
    graph = networkx.read_graphml("out.graphml")
    assert (graph.graph["version"], len(graph.edges)) == (1, 9)
    bridge = {"class": "bridge", "memory": 1024, "formats": "fixed int8", "domain": "<a&b>"}
    assert bridge.items() <= graph.nodes["n2_0"].items()
    assert (graph.nodes["n3_0"]["island"], graph.nodes["n3_0"]["x"]) == ("1", 0.003)
    assert [node for node, has_pins in graph.nodes(data="boundary") if has_pins] == ["n0_0"]
    assert graph.edges["n2_0", "n5_0"]["latency"] == 2e-9 and not graph.has_edge("n5_0", "n2_0")
    ids = [each.get("id") for each in ElementTree.parse("out.graphml").iter() if each.get("id")]
    assert len(set(ids)) == len(ids)


@pytest.mark.parametrize(
    ("rest", "status", "words"),
    [
        ("board -o board.grat", 2, "ends in .graphml"),
        ("board -o none/out.graphml", 2, "no folder"),
        ("N -o out.graphml", 2, "not a chip"),
        ("vast -o out.graphml", 2, "1,000,000 nodes"),
        ("faulty -o out.graphml", 1, "cannot export `faulty`"),
    ],
)
def test_a_refusal_writes_nothing(graticule, rest, status, words):
    done = graticule(f"chip export board.grat {rest}", BOARD)
    assert done.status == status and words in done.err
    assert not Path("out.graphml").exists()


def test_only_an_earlier_export_is_replaced(graticule):
    command = "chip export board.grat board -o out.graphml"
    assert [graticule(command, BOARD).status for _ in range(2)] == [0, 0]
    assert graticule(command, {"out.graphml": "<graphml/>"}).status == 2
    assert Path("out.graphml").read_text() == "<graphml/>"


def test_inspect_gives_a_rings_closed_forms(graticule):
    files = {"ring.grat": "chip ring { topology = carpet(1); }"}
    found = graticule("inspect ring.grat ring --format json", files).json
    assert (found["nodes"], found["links"], found["diameter"]) == (8, 8, 4)
    assert found["fiedler"] == pytest.approx(2 - math.sqrt(2))
    assert (found["cut"]["sides"], len(found["cut"]["links"])) == ([4, 4], 2)
