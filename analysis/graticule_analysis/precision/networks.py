"""What can travel on each channel of a network, found by analysing its kernels in turn."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass

from graticule_analysis.ir.arithmetic import format_of
from graticule_analysis.ir.model import Op, kind_of
from graticule_analysis.precision.analysis import DEFAULT_STEPS, Precision, analyse
from graticule_analysis.precision.ascent import Ascent, marked_if_lost
from graticule_analysis.precision.bounds import Bound
from graticule_analysis.precision.inputs import Source, promised
from graticule_analysis.precision.state import Subject
from graticule_analysis.systems.network import Network
from graticule_language.components import postorder
from graticule_language.formats import Format
from graticule_language.types import Direction

_PATIENT_SWEEPS = 40  # after as many, a channel that still grows is given no bound
_DESCENTS = 6
_Row = tuple[Bound, ...]

Arriving = Mapping[tuple[int, int], Sequence[Format | None]]
"""By reader and channel, formats that a token is supposed to be in already, to ask "what if"."""


@dataclass(frozen=True, slots=True, eq=False)
class NetworkPrecision:
    channels: tuple[_Row | None, ...]  # as written; None if nothing ever is
    processes: tuple[Precision, ...]


def analyse_network(
    network: Network,
    subjects: Sequence[Subject],
    steps: int = DEFAULT_STEPS,
    checkpoint: Callable[[], None] = lambda: None,
    arriving: Arriving | None = None,
) -> NetworkPrecision:
    """`subjects` has the code of each process, and `steps` is for each analysis of one."""
    flow = _Flow(network, subjects, steps, checkpoint)
    flow.arriving = arriving or {}
    sweeps = 0
    while flow.sweep(is_rising=True):
        sweeps += 1
        flow.ascent.is_hurried = sweeps > _PATIENT_SWEEPS
    for _ in range(_DESCENTS if flow.assumed else 0):
        # What is sent under guesses that hold is itself a sound guess, and a closer one.
        flow.assumed = {each: flow.unless_lost(each) for each in flow.assumed}
        flow.sweep(is_rising=False)
    processes = tuple(flow.found[each] for each in range(len(subjects)))
    return NetworkPrecision(tuple(map(flow.rows.get, range(len(network.channels)))), processes)


class _Flow:
    def __init__(
        self,
        network: Network,
        subjects: Sequence[Subject],
        steps: int,
        checkpoint: Callable[[], None],
    ) -> None:
        self.checkpoint = checkpoint
        self.network, self.subjects, self.steps = network, subjects, steps
        self.writers = {
            connection.channel: (process, port)
            for process, each in enumerate(network.processes)
            for port, connection in enumerate(each.connections)
            if connection.direction is Direction.OUT
        }
        self.outside = {
            number: promised(channel.family, channel.token)
            for number, channel in enumerate(network.channels)
            if channel.port is Direction.IN
        }
        self.rows = {number: tuple(x for x, _ in row) for number, row in self.outside.items()}
        self.assumed: dict[int, _Row] = {}  # of the channels that close a cycle
        self.found: dict[int, Precision] = {}
        self.arriving: Arriving = {}
        self.ascent = Ascent()
        self._order = self._writers_first()
        self._analyses: dict[Hashable, Precision] = {}
        self._formats: dict[tuple[Subject, int], list[Format | None]] = {}

    def _inputs(self, process: int) -> list[tuple[int, int]]:
        connections = enumerate(self.network.processes[process].connections)
        return [(port, x.channel) for port, x in connections if x.direction is Direction.IN]

    def _writers_first(self) -> dict[int, int]:
        def writers(process: int) -> list[int]:
            written = (self.writers.get(channel) for _, channel in reversed(self._inputs(process)))
            return [each[0] for each in written if each]

        order = postorder(range(len(self.subjects)), writers)
        return {process: position for position, process in enumerate(order)}

    def sweep(self, is_rising: bool) -> bool:
        """Whether something was sent that a reader had not allowed for."""
        closing: dict[int, None] = {}
        for process, position in self._order.items():
            received = {}
            for port, channel in self._inputs(process):
                writer = self.writers.get(channel)
                closes = writer is not None and self._order[writer[0]] >= position
                if closes:
                    closing[channel] = None
                row = self._arriving(channel, self.assumed if closes else self.rows)
                if row and (formats := self.arriving.get((process, channel))):
                    row = [(bound, own) for (bound, _), own in zip(row, formats, strict=False)]
                received[port] = row
            self.found[process] = found = self._analysed(self.subjects[process], received)
            connections = self.network.processes[process].connections
            self.rows.update({connections[port].channel: row for port, row in found.sent.items()})
        raised = [self._raise(channel) for channel in closing if is_rising]
        return any(raised)

    def _raise(self, channel: int) -> bool:
        row, old = self.rows.get(channel), self.assumed.get(channel)
        if row is None or old is None:
            self.assumed.update({channel: row} if row is not None else {})
            return row is not None
        cells = enumerate(zip(old, row, self._sent_formats(channel), strict=True))
        new = tuple(
            self.ascent.raised((channel, at), a, b, format_) for at, (a, b, format_) in cells
        )
        self.assumed[channel] = new
        return any(a is not b for a, b in zip(old, new, strict=True))

    def unless_lost(self, channel: int) -> _Row:
        cells = zip(self.rows[channel], self._sent_formats(channel), strict=True)
        return tuple(marked_if_lost(*cell) for cell in cells)

    def _arriving(self, channel: int, rows: dict[int, _Row]) -> Sequence[Source] | None:
        if channel in self.outside:
            return self.outside[channel]
        row = rows.get(channel)
        return None if row is None else list(zip(row, self._sent_formats(channel), strict=True))

    def _sent_formats(self, channel: int) -> list[Format | None]:
        """None for a cell whose format depends on which SEND it is."""
        process, port = self.writers[channel]
        subject = self.subjects[process]
        if (subject, port) not in self._formats:
            values, width = self.found[process].values, len(self.rows[channel])
            rows = [
                [format_of(kind_of(cell), subject.real) for cell in each.operands[1:]]
                for each in subject.function.body.walk()
                if each.op is Op.SEND and len(each.operands) == 1 + width
                if (at := values.get(each.operands[0])) and at.range.low <= port <= at.range.high
            ]
            columns = zip(*rows, strict=True)
            self._formats[subject, port] = [x[0] if len(set(x)) == 1 else None for x in columns]
        return self._formats[subject, port]

    def _analysed(
        self, subject: Subject, received: dict[int, Sequence[Source] | None]
    ) -> Precision:
        """Copies of a kernel that are given the same share one analysis."""
        rows = (
            None if row is None else tuple((x.summary, x.quantum, own) for x, own in row)
            for row in received.values()
        )
        key = (subject, *rows)
        if key not in self._analyses:
            self._analyses[key] = analyse(subject, received, self.steps, False, self.checkpoint)
        return self._analyses[key]
