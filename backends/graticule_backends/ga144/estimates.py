"""Each node's time and energy, from a short run of the image on made-up values."""

from collections.abc import Mapping
from dataclasses import dataclass
from random import Random

from graticule_analysis.hardware.floor import Tile
from graticule_analysis.ir.interpreter import Row
from graticule_backends.ga144.image import Image
from graticule_backends.ga144.running import PACE, Run
from graticule_backends.running.samples import made_up
from graticule_backends.running.scheduler import Allowance
from graticule_language.diagnostics import DiagnosticError

_VALUES = 16
_MOST_WORDS = 512  # on one input, which limits the values of a long token
_MOST_STEPS = 1_000_000


@dataclass(frozen=True, slots=True)
class Estimates:
    values: int  # that the run was divided by
    counted: str  # `input` or, where none is read, `output`
    running_ps: Mapping[Tile, float]
    outputs: Mapping[int, float]  # the values on each, by stream


def estimates_of(image: Image) -> Estimates | None:
    """None if those values make the run fail or last too long."""
    design, random = image.circuit.design, Random(0)
    streams = {number: design.streams[number] for number in design.inputs}
    longest = max((each.layout.words for each in streams.values()), default=1)
    count = min(max(_MOST_WORDS // longest, 1), _VALUES)
    inputs: dict[int, list[Row]] = {
        number: [tuple(made_up(stream.token, random)) for _ in range(count)]
        for number, stream in streams.items()
    }
    try:
        run = Run(image, inputs, Allowance(_MOST_STEPS, PACE), None if inputs else _VALUES)
    except DiagnosticError:
        return None
    if run.failure:
        return None
    read = max(map(run.taken, inputs), default=0)
    if not (values := read or max(map(len, run.outputs.values()), default=0)):
        return None
    times = {tile: seat.node.running_ps / values for tile, seat in run.machine.seats.items()}
    outputs = {stream: len(rows) / values for stream, rows in run.outputs.items()}
    return Estimates(values, "input" if read else "output", times, outputs)
