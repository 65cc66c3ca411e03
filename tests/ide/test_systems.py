"""Safe depths and firings, in `inspect` and in hovers."""

from graticule_ide.hover import hover
from graticule_ide.inspection import inspect
from tests.analysis.test_deadlock import KERNELS, diamond
from tests.support import Source


def inspected(text):
    source = Source(KERNELS + text)
    return inspect(source.db, source.declaration("top"))


def least(text):
    return {name: depth["least"] for name, depth in inspected(text).data["depths"].items()}


def test_the_least_depths_do_not_depend_on_how_deep_the_channels_are():
    for declared in (0, 3, 1000):
        text = diamond("gather(p, q, 4)", skip=f" depth {declared}")
        assert least(text) == {"p": 0, "q": 0, "skip": 3}
    assert inspected(text).data["depths"]["skip"] == {"declared": 1000, "safe": 3, "least": 3}
    assert "Least safe depths: `skip` 3; 0 for the rest" in inspected(text).lines


def test_the_least_depths_are_safe_together():
    """Either channel can be a rendezvous, but not both."""
    depths = least("""
    kernel talk(in x: int, out y: int) { loop { send(y, 1); let _v = recv(x); } }
    system top() {
        chan p: int depth 4; chan q: int depth 4; node a = talk(p, q); node b = talk(q, p);
    }""")
    assert sorted(depths.values()) == [0, 1]


def test_nested_systems_share_the_depth_of_one_declaration():
    depths = least("""
    system part(in x: int, out y: int, k: int) {
        chan p: int; chan q: int; chan skip: int depth 9;
        node f = fork(x, p, skip); node g = gather(p, q, k); node j = add(q, skip, y);
    }
    system top(in x: int, out y: int) {
        chan c: int; node a = part(x, c, 2); node b = part(c, y, 7);
    }""")
    assert {name: depth for name, depth in depths.items() if depth} == {"a.skip": 6, "b.skip": 6}


def test_where_no_depth_helps_none_is_given():
    assert set(least(diamond("keep(p, q)")).values()) == {None}


def test_firings_are_passes_of_the_loop():
    text = """
    kernel third(in x: int, out y: int) {
        var phase = 0;
        loop { let v = recv(x); if phase == 0 { send(y, v); } phase = (phase + 1) % 3; }
    }
    system top(in x: int, out y: int) {
        chan a: int; chan b: int; chan c: int;
        node source = echo(x, a); node block = gather(a, b, 4);
        node thin = third(b, c); node sink = echo(c, y);
    }"""
    assert inspected(text).data["firings"] == {"source": 12, "block": 3, "thin": 12, "sink": 4}
    assert set(inspected(text.replace("third(b, c)", "keep(b, c)")).data["firings"].values()) == {
        None
    }


def test_hovers_on_a_channel_and_a_node():
    source = Source(KERNELS + diamond("gather(p, q, 4)", skip=" depth 8"))

    def at(marker):
        return hover(source.db, source.path, source.text.index(marker)).page.markdown

    assert "Least safe depth: 3" in at("skip: int")
    assert "Firings a period: 4" in at("split =")
    assert "Firings a period: 1" in at("stage =")
