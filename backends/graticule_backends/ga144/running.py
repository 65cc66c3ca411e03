"""Runs the binary image in the simulator, with values going in and coming out through its pins."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from graticule_analysis.hardware.floor import Tile
from graticule_analysis.ir.interpreter import Row
from graticule_backends.backend import RESULT
from graticule_backends.ga144.host import Feeder, Listener, Pin
from graticule_backends.ga144.image import Image, words_in
from graticule_backends.ga144.instructions import RAM_WORDS, Stop
from graticule_backends.ga144.machine import Machine, Watcher
from graticule_backends.ga144.node import Fault, Node
from graticule_backends.ga144.stations import Role
from graticule_backends.running.scheduler import Allowance, Outcome
from graticule_language.diagnostics import Code, Diagnostic, DiagnosticError

PACE = 2_000_000  # instructions a second


class Run:
    """Streams are known by their numbers. `prepare` sees the machine before it starts.

    Raises DiagnosticError if the code is at fault.
    """

    def __init__(
        self,
        image: Image,
        inputs: Mapping[int, Sequence[Row]],
        allowance: Allowance,
        take: int | None = None,
        watchers: Mapping[Tile, Watcher] | None = None,
        prepare: Callable[[Machine], None] = lambda _: None,
    ) -> None:
        self._image, self._inputs, self._allowance, self._take = image, inputs, allowance, take
        self._design = image.circuit.design
        self.outputs: dict[int, list[Row]] = {}
        pins: dict[Tile, Pin] = {}
        for tile, resident in image.residents.items():
            if resident.station.role.has_pin:
                stream = image.circuit.stream_on(resident.station.links[0])
                is_input = resident.station.role is Role.INPUT
                pins[tile] = Feeder(self._words(stream)) if is_input else self._listener(stream)
        nodes = {tile: Node(words) for tile, words in words_in(image.binary).items()}
        self.machine = Machine(nodes, pins, watchers)
        self.machine.is_halted = take == 0 and bool(self.outputs)
        prepare(self.machine)
        self.overrun = self._run()  # says that the allowance was spent

    @property
    def failure(self) -> Diagnostic | None:
        """A check that failed before the run had enough, or else the overrun."""
        stops = () if self.machine.is_halted else map(self.stop_at, self._image.residents)
        return next((each.reason for each in stops if each and each.reason), self.overrun)

    def stop_at(self, tile: Tile) -> Stop | None:
        cells = self._image.residents[tile].assembly.cells
        return cells[self.machine.seats[tile].node.word_address % RAM_WORDS].stop

    def taken(self, stream: int) -> int:
        """The values of an input that reached its slowest reader. Relays on the way hold more."""
        circuit, paths = self._image.circuit, self._image.arrangement.paths
        words = [
            self.machine.seats[path[-1]].received[path[-2]]
            for number, (link, path) in enumerate(zip(circuit.links, paths, strict=True))
            if circuit.stations[link.start].role is Role.INPUT
            and circuit.stream_on(number) == stream
        ]
        return min(words, default=0) // self._design.streams[stream].layout.words

    def _words(self, stream: int) -> Iterator[int]:
        for row in self._inputs[stream]:
            self._allowance.renew()
            yield from self._design.streams[stream].layout.encode(row)

    def _listener(self, stream: int) -> Listener:
        layout, words = self._design.streams[stream].layout, list[int]()
        rows = self.outputs[stream] = list[Row]()
        length = layout.words

        def hear(word: int) -> None:
            words.append(word)
            if len(words) < length or len(rows) == self._take:
                return
            rows.append(layout.decode(words))
            words.clear()
            if self._take is not None:
                self._allowance.renew()
                self.machine.is_halted = all(len(it) == self._take for it in self.outputs.values())

        return Listener(hear)

    def _run(self) -> Diagnostic | None:
        budget, place = self._allowance.budget, self._design.place
        try:
            self.machine.run(lambda steps: budget.spend(steps, place))
        except Fault as fault:
            message = f"the code for `{self._design.name}` went wrong in {fault}"
            raise DiagnosticError(Diagnostic(Code.INTERNAL_ERROR, message, place)) from None
        except DiagnosticError as spent:
            return spent.diagnostic
        return None


def run_function(
    image: Image, inputs: Mapping[int, Sequence[Row]], allowance: Allowance, take: int | None
) -> Outcome:
    """Raises DiagnosticError unless there is a result."""
    run, design = Run(image, inputs, allowance, take), image.circuit.design
    if run.failure:
        raise DiagnosticError(run.failure)
    if not run.outputs[RESULT]:
        message = f"the code for `{design.name}` gave no result"
        raise DiagnosticError(Diagnostic(Code.INTERNAL_ERROR, message, design.place))
    return Outcome(run.outputs, {})
