import numpy as np
import pytest

import graticule
from tests.support import EXAMPLES

PROGRAM = """
use std.pga3;
struct Tagged { at: Point, tag: int }
kernel slide(in x: Tagged, out y: Tagged?) {
    loop {
        let t = recv(x);
        send(y, if t.tag > 0 { some(Tagged(translator(1[m], 0, 0) >> t.at, t.tag)) } else { none });
    }
}
/// Moves tagged points.
system slider(in x: Tagged, out y: Tagged?) { node n = slide(x, y); }
kernel add(in xs[2]: real[V], out y: real[mV]) { loop { send(y, recv(xs[0]) + recv(xs[1])); } }
system adder(in xs[2]: real[V], out y: real[mV]) { node n = add(xs, y); }
kernel count(out y: int, step: int) { var n = 0; loop { send(y, n); n = n + step; } }
system counter(out y: int) { node n = count(y, 1); }
system open(out y: int, step: int) { node n = count(y, step); }
"""


@pytest.fixture(scope="module")
def lib():
    return graticule.loads(PROGRAM)


def test_the_sensor_example():
    sensor = graticule.load(EXAMPLES / "sensor.grat").sensor
    for _ in range(2):
        assert sensor(raw=[10, 10, 10, 10, 10, 0, 0])["alarm"].tolist() == [0, 0, 1, 1, 1, 1, 1]
    assert sensor({"raw": []})["alarm"].shape == (0,)


def test_structs_multivectors_and_optionals_keep_their_shapes_and_precision(lib):
    points = np.array([[1, 2, 3], [4, 5, 6]], np.float32)
    present, moved = lib.slider(x={"at": points, "tag": [7, 0]})["y"]
    assert present.tolist() == [True, False]
    assert (moved["at"].dtype, moved["at"][0].tolist(), moved["tag"][0]) == (
        np.float32,
        [2, 2, 3],
        7,
    )
    assert "Moves tagged points." in lib.slider.__doc__


def test_arrays_of_ports_and_unread_input(lib):
    with pytest.warns(UserWarning, match="left unread"):
        result = lib.adder(xs=[[1, 2], [0.5, 0.25, 9]])
    assert result["y"].tolist() == [1500, 2250]


def test_an_endless_source(lib):
    assert lib.counter(take=3)["y"].tolist() == [0, 1, 2]
    with pytest.raises(graticule.RunError, match="limit-exceeded"):
        lib.counter(steps=100)
    with pytest.raises(ValueError, match="`take` must be a whole number"):
        lib.counter(take=1.5)


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({}, TypeError, "`xs`"),
        ({"xs": [[1], [2]], "z": []}, TypeError, "`z`"),
        ({"xs": [[1]]}, ValueError, "`xs` must have 2 items"),
        ({"xs": [[1], 2]}, ValueError, r"`xs\[1\]` takes a run"),
        ({"xs": [[1], ["a"]]}, TypeError, r"`xs\[1\]` must hold real"),
    ],
)
def test_a_wrong_input_names_its_port(lib, arguments, error, words):
    with pytest.raises(error, match=words):
        lib.adder(**arguments)


def test_a_system_with_parameters_cannot_run_alone(lib):
    with pytest.raises(graticule.CompileError, match="parameters besides its ports"):
        lib.open()
