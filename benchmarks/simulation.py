"""Times the simulator beside SimPy on the same networks, and measures its memory while it traces.

An event is one completed `send` or `recv`. Speeds are by processor time and the best of three, and
leave out checking, placing and compiling. SimPy's model follows the manual's rules, and
keeps no accounts of energy or sleep; the two must agree on the result and on when it appears.
"""

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Generator, Sequence
from typing import Any

import simpy

from graticule_backends.simulation import Simulation, simulate
from graticule_backends.simulation.perfetto import PerfettoWriter
from graticule_backends.simulation.trace import Recorder, TraceWriter
from graticule_ide.workspace import Workspace
from graticule_language.places import Declaration

EVENTS = 400_000
RUNS = 3

PIPELINE = """
chip mesh {{ topology = grid({side}, {side}); }}
kernel source(out y: int) {{ for i in 0..{values} {{ send(y, i); }} }}
kernel stage(in x: int, out y: int) {{ loop {{ send(y, recv(x) * 3 + 1); }} }}
kernel sink(in x: int, out y: int) {{
    var total = 0;
    for _i in 0..{values} {{ total = bxor(total, recv(x)); }}
    send(y, total);
}}
system line(out y: int) {{
    chan c[{stages} + 1]: int depth {depth};
    node first = source(c[0]);
    node w[i in 0..{stages}] = stage(c[i], c[i + 1]);
    node last = sink(c[{stages}], y);
}}
"""

Process = Generator[simpy.Event, Any, None]


class Pipeline:
    """As many kernels as the chip has tiles, which the placer puts one link apart."""

    def __init__(self, side: int, depth: int, events: int = EVENTS) -> None:
        self.stages, self.depth = side * side - 2, depth
        self.values = events // (2 * self.stages + 2)
        text = PIPELINE.format(side=side, depth=depth, stages=self.stages, values=self.values)
        self._workspace = Workspace()
        self._entry = Declaration(self._workspace.open("line.grat", text), "line")

    def simulate(self, target: str, recorders: Sequence[Recorder] = ()) -> tuple[Simulation, float]:
        started = []
        done = simulate(
            self._workspace.db,
            self._entry,
            target=target,
            steps=10**12,
            recorders=recorders,
            progress=lambda progress: progress.events or started.append(time.process_time()),
        )
        return done, time.process_time() - started[0]

    def with_simpy(self, latency: int) -> tuple[int, int, float]:
        """The result, the nanosecond at which it appears, and the time taken."""
        world, results = simpy.Environment(), []
        channels = [Channel(world, self.depth, latency) for _ in range(self.stages + 1)]

        def source() -> Process:
            for value in range(self.values):
                yield world.timeout(1)
                yield from channels[0].send(value)

        def stage(before: Channel, after: Channel) -> Process:
            while True:
                yield world.timeout(1)
                value = yield from before.receive()
                yield world.timeout(4)
                yield from after.send((value * 3 + 1) & 0xFFFFFFFF)

        def sink() -> Process:
            total = 0
            for index in range(self.values):
                yield world.timeout(2 if index else 1)
                total ^= yield from channels[-1].receive()
            yield world.timeout(2)
            results.append((total, world.now))

        for process in (source(), *map(stage, channels, channels[1:]), sink()):
            world.process(process)
        start = time.process_time()
        world.run()
        return *results[0], time.process_time() - start


class Channel:
    def __init__(self, world: simpy.Environment, depth: int, latency: int) -> None:
        self._world, self._depth, self._latency = world, depth, latency
        self._values, self._room = simpy.Store(world), simpy.Container(world, init=depth)

    def send(self, value: int) -> Process:
        if self._depth:
            yield self._room.get(1)
        self._later(lambda _: self._values.put(value))
        if not self._depth:
            yield self._room.get(1)

    def receive(self) -> Generator[simpy.Event, int, int]:
        value = yield self._values.get()
        self._later(lambda _: self._room.put(1))
        return value

    def _later(self, action: Callable[[Any], Any]) -> None:
        if self._latency:
            self._world.timeout(self._latency).callbacks.append(action)
        else:
            action(None)


def speeds() -> None:
    print("| Pipeline | Events a second | With a trace | For Perfetto | SimPy |")
    print("|---|--:|--:|--:|--:|")
    for side, depth, target in (
        (8, 2, "reference"),
        (8, 2, "mesh"),
        (8, 0, "mesh"),
        (32, 2, "mesh"),
    ):
        pipeline, times = Pipeline(side, depth), []
        for writers in ((), (TraceWriter,), (PerfettoWriter,)):
            with tempfile.TemporaryFile() as file:
                runs = [pipeline.simulate(target, [w(file) for w in writers]) for _ in range(RUNS)]
            times.append(min(seconds for _, seconds in runs))
        done = runs[0][0]
        total, when, peer = min(pipeline.with_simpy(target == "mesh") for _ in range(RUNS))
        ours = (
            done.output["y"][0] & 0xFFFFFFFF,
            round(done.report["ports"]["y"]["first_seconds"] * 1e9),
        )
        if ours != (total, when):
            sys.exit(f"the simulator gives {ours}, and SimPy {total, when}")
        placing = "placed" if done.report["placed"] else "unplaced"
        name = f"{side * side:,} kernels, depth {depth}, {placing}"
        rates = (f"{round(done.report['events'] / each, -3):,.0f}" for each in (*times, peer))
        print(f"| {name} | {' | '.join(rates)} |", flush=True)


def memory() -> None:
    print("\n| Events traced | Trace, MB | Peak memory, MB |\n|--:|--:|--:|", flush=True)
    for events in (100_000, 1_000_000, 5_000_000):
        subprocess.run([sys.executable, __file__, str(events)], check=True)


def trace_alone(events: int) -> None:
    with tempfile.TemporaryFile() as file:
        done, _ = Pipeline(8, 2, events).simulate("mesh", [TraceWriter(file)])
        size = file.tell()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak *= 1 if sys.platform == "darwin" else 1024
    print(f"| {done.report['events']:,} | {size / 1e6:.0f} | {peak / 1e6:.0f} |")


if __name__ == "__main__":
    if sys.argv[1:]:
        trace_alone(int(sys.argv[1]))
    else:
        memory()
        speeds()
