"""The example input of every entry of the examples is one that it accepts."""

from pathlib import Path

import pytest

from graticule_backends import pipeline
from graticule_ide.examples import example_input
from graticule_ide.runnables import inputs, runnables
from graticule_ide.workspace import Workspace

EXAMPLES = Path(__file__).parents[2] / "examples"
SHAPES = """
use std.pga3;
struct Pose { motor: Motor, weight: real in 0.25..0.5 }
fn shapes(pose: Pose, p: Point, n: int in 5..9, pair: (bool, real?), xs: [real[m]; 3]) -> int { n }
kernel copy(in x: Point, out y: Point) { loop { send(y, recv(x)); } }
system lanes(in x[2]: Point, out y[2]: Point) { node lane[i in 0..2] = copy(x[i], y[i]); }
"""


@pytest.mark.parametrize(
    "text",
    [SHAPES, *((EXAMPLES / name).read_text("utf-8") for name in ("motors.grat", "sensor.grat"))],
    ids=["shapes", "motors", "sensor"],
)
def test_the_interpreter_accepts_the_example(text, tmp_path):
    workspace = Workspace()
    db, file = workspace.db, workspace.open(tmp_path / "main.grat", text)
    assert not workspace.check(file)
    entries = [each.name.declaration for each in runnables(db, file) if each.keyword != "test"]
    assert entries
    for entry in entries:
        data = example_input(inputs(db, entry))
        assert pipeline.run(db, entry, pipeline.Options("reference"), data).output
