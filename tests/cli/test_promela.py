"""`build --emit promela`. Spin itself runs the models in tests/backends/test_promela.py."""

from pathlib import Path

import pytest

RING = """
kernel echo(in x: int, out y: int) { loop { send(y, recv(x)); } }
kernel lead(in x: int, out y: int) { send(y, 0); loop { send(y, recv(x)); } }
fn twice(x: int) -> int { 2 * x }
system ring() { chan a: int; chan b: int; node p = lead(a, b); node q = echo(b, a); }
"""
STUCK = RING.replace("= lead", "= echo")
BUILD = "build a.grat ring --emit promela -o out --format json --target"


@pytest.mark.parametrize(("target", "own"), [("reference", "ring.ir"), ("cpu", "ring.o")])
def test_the_model_is_written_beside_the_build(graticule, target, own):
    outcome = graticule(f"{BUILD} {target}", {"a.grat": RING})
    assert outcome.status == 0
    assert {"ring.pml", own} <= set(outcome.json["files"])
    assert outcome.json["promela"] == {"exact": True}


def test_a_system_that_deadlocks_is_modelled_but_not_built(graticule):
    graticule(f"{BUILD} cpu", {"a.grat": RING})
    outcome = graticule(f"{BUILD} cpu", {"a.grat": STUCK})
    assert (outcome.status, outcome.codes) == (1, ["deadlock"])
    assert sorted(each.name for each in Path("out").iterdir()) == ["report.json", "ring.pml"]
    assert "kernel_lead" not in Path("out/ring.pml").read_text()


def test_any_other_error_writes_nothing(graticule):
    outcome = graticule(f"{BUILD} cpu", {"a.grat": STUCK.replace("2 * x", "2 * z")})
    assert (outcome.status, sorted(outcome.codes)) == (1, ["deadlock", "unknown-name"])
    assert not Path("out").exists()


def test_a_function_has_no_model(graticule):
    outcome = graticule("build a.grat twice --target cpu --emit promela -o out", {"a.grat": RING})
    assert outcome.status == 2
    assert "`twice` is a function" in outcome.err
