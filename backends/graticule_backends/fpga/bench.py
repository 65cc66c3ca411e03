"""The test bench: it feeds the inputs, and either checks the outputs or prints them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import isnan

from graticule_analysis.ir.interpreter import Row
from graticule_backends.fpga.design import Design
from graticule_backends.fpga.machine import signals
from graticule_backends.fpga.names import CLOCK, RESET, bench_name, module_names, port_names
from graticule_backends.fpga.printing import timing_ports
from graticule_backends.fpga.streams import Stream
from graticule_backends.fpga.verilog import comment_lines, span
from graticule_language.formats import Float
from graticule_language.types import Direction

_QUIET = 24  # cycles in which nothing moves, after which nothing will
_IN_RESET = 3  # cycles
_WIDEST_LITERAL = 4096
# A tool that is given every file of a build, and keeps no time, sees the design alone.
_GUARD = """\
`ifdef VERILATOR_TIMING
`define GRATICULE_BENCH
`elsif VERILATOR
`elsif SYNTHESIS
`else
`define GRATICULE_BENCH
`endif
`ifdef GRATICULE_BENCH
/* verilator lint_off DECLFILENAME */"""


@dataclass(frozen=True, slots=True)
class Trial:
    inputs: Mapping[int, Sequence[Row]]  # by channel
    expected: Mapping[int, Sequence[Row]] | None  # None to print what comes out
    cycles: int  # the most in all or, if it `renews`, since a value was last awaited and moved
    renews: bool = True
    take: int | None = None
    seed: int = 0  # of the pauses at every port, or 0 for none
    # A kernel is left waiting for room, so a pipeline's extra places may let more values out.
    may_run_on: bool = False


def bench(design: Design, trial: Trial) -> str:
    return "\n".join((*_Bench(design, trial).lines(), ""))


class _Bench:
    """A port's signals are known by its channel's number, so that no name can clash."""

    def __init__(self, design: Design, trial: Trial) -> None:
        self._design, self._trial = design, trial
        self._inputs = design.topology.ports(Direction.IN)
        self._outputs = design.topology.ports(Direction.OUT)
        self._cycles = min(trial.cycles, 2**62)
        self._name = module_names(design.top)[design.top]

    def lines(self) -> Iterator[str]:
        trial, top = self._trial, self._design.top
        if trial.expected is not None:
            yield "// Written by Graticule. The expected values are the reference interpreter's."
            yield "// Every port pauses at random. It prints PASS, or stops with FAIL."
        yield "// Synthesis leaves it out, and so does a run of Verilator without --timing."
        yield _GUARD
        yield f"module {bench_name(self._name)};"
        yield f"    parameter [31:0] SEED = {trial.seed};  // 0 for no pauses"
        yield f"    reg {CLOCK} = 0, {RESET} = 1;"
        yield f"    always #5 {CLOCK} <= !{CLOCK};"
        yield "    reg [63:0] cycle = 0, spent = 0, last = 0;"
        yield "    integer quiet = 0, seed = SEED;"
        yield "    wire unused = &{1'b0, seed, last};"
        yield f"    wire {span(top.outputs['failed'].width)}failed;"
        yield "    wire idle;"
        for number, stream in self._inputs.items():
            yield from self._source(number, stream)
        for number, stream in self._outputs.items():
            yield from self._sink(number, stream)
        yield from self._instance()
        yield from self._ending()
        yield "endmodule\n`endif"

    def _table(self, name: str, width: int, beats: Sequence[int]) -> Iterator[str]:
        yield f"    reg [{width - 1}:0] {name} [0:{len(beats)}];"
        yield "    initial begin"
        yield from (
            f"        {name}[{at}] = {_literal(x, width)};" for at, x in enumerate([*beats, 0])
        )
        yield "    end"

    def _source(self, n: int, stream: Stream) -> Iterator[str]:
        beats = list(stream.encode(self._trial.inputs[n]))
        yield from ("", *(f"    {each}" for each in comment_lines(f"in {stream.name}")))
        yield from self._table(f"given{n}", stream.width, beats)
        yield f"""\
    integer count{n} = 0;
    reg offers{n} = 0;
    wire ready{n};
    wire wants{n} = count{n} < {len(beats)};
    wire valid{n} = offers{n} && wants{n};
    wire [{stream.width - 1}:0] data{n} = given{n}[count{n}];
    always @(posedge {CLOCK}) if (!{RESET}) begin
        if (valid{n} && ready{n}) count{n} <= count{n} + 1;
        if (!valid{n} || ready{n}) offers{n} <= SEED == 0 || ($random(seed) & 3) != 0;
    end"""

    def _sink(self, n: int, stream: Stream) -> Iterator[str]:
        trial, width = self._trial, stream.width
        yield from ("", *(f"    {each}" for each in comment_lines(f"out {stream.name}")))
        if trial.expected is None:
            action = f'$display("out {n} %h", data{n});'
        else:
            beats = list(stream.encode(trial.expected[n]))
            yield from self._table(f"expected{n}", width, beats)
            differs = f"data{n} !== expected{n}[count{n}]"
            if any(masks := _free_bits(stream, trial.expected[n])):
                yield "    // A NaN's sign and payload are free."
                yield from self._table(f"free{n}", width, masks)
                differs = (
                    f"(data{n} | free{n}[count{n}]) !== (expected{n}[count{n}] | free{n}[count{n}])"
                )
            beyond = f"< {len(beats)} &&" if trial.may_run_on else f">= {len(beats)} ||"
            action = (
                f"if (count{n} {beyond} {differs})\n                "
                f'$fatal(1, "FAIL: beat %0d of port {n} is %h, not %h",\n                    '
                f"count{n}, data{n}, expected{n}[count{n}]);"
            )
        awaited = "1" if trial.take is None else f"count{n} < {trial.take * stream.beats}"
        in_time = "" if trial.renews else f" && cycle < 64'd{self._cycles + _IN_RESET}"
        yield f"""\
    integer count{n} = 0;
    reg ready{n} = 0, waited{n} = 0;
    reg [{width - 1}:0] held{n};
    wire valid{n};
    wire wants{n} = {awaited};
    wire [{width - 1}:0] data{n};
    always @(posedge {CLOCK}) if (!{RESET}) begin
        ready{n} <= (SEED == 0 || ($random(seed) & 1) != 0){in_time};
        waited{n} <= valid{n} && !ready{n};
        held{n} <= data{n};
        if (waited{n} && failed == 0 && (!valid{n} || data{n} !== held{n}))
            $fatal(1, "FAIL: port {n} took back a value that it had offered");
        if (valid{n} && ready{n} && wants{n}) begin
            count{n} <= count{n} + 1;
            last <= cycle;
            {action}
        end
    end"""

    def _instance(self) -> Iterator[str]:
        top, names = self._design.top, port_names(self._design.top)
        pairs = [(each, each) for each in (*timing_ports(top), "failed", "idle")]
        for n, stream in (self._inputs | self._outputs).items():
            own = (f"data{n}", f"valid{n}", f"ready{n}")
            pairs += zip(map(names.__getitem__, signals(stream.name)), own, strict=True)
        yield from ("", f"    {self._name} dut (")
        yield ",\n".join(f"        .{port}({wire})" for port, wire in pairs)
        yield "    );"

    def _ending(self) -> Iterator[str]:
        trial, inputs, outputs = self._trial, self._inputs, self._outputs
        moving = [f"(wants{n} && (ready{n} || !valid{n}))" for n in inputs]
        moving += [f"valid{n}" for n in outputs]
        progress = [f"(valid{n} && ready{n})" for n in inputs]
        progress += [
            f"(valid{n} && ready{n} && wants{n})" for n in outputs if trial.take is not None
        ]
        wanting = " || ".join(f"wants{n}" for n in outputs) or "1"
        yield f"""
    wire is_moving = {" || ".join(["!idle", *moving])};
    wire progresses = {" || ".join(progress if trial.renews and progress else ["0"])};
    wire is_over = quiet == {_QUIET} || !({wanting});
    always @(posedge {CLOCK}) begin
        cycle <= cycle + 1;
        if (cycle == {_IN_RESET - 1}) {RESET} <= 0;
        spent <= progresses ? 0 : spent + 1;
        quiet <= {RESET} || (failed == 0 && is_moving) ? 0 : quiet + 1;
        if (!{RESET} && (is_over || spent > 64'd{self._cycles + 2 * _QUIET})) begin"""
        if trial.expected is None:
            yield '            $display("end %0d %0d %0d", failed, is_over, last);'
        else:
            yield '            if (failed != 0) $fatal(1, "FAIL: check %0d failed", failed);'
            for n, stream in outputs.items():
                beats = len(trial.expected[n]) * stream.beats
                yield f"            if (count{n} < {beats})"
                yield f'                $fatal(1, "FAIL: port {n} gave %0d beats", count{n});'
            count = sum(len(trial.expected[n]) for n in outputs)
            yield f'            $display("PASS: {count} values, in %0d cycles", last);'
        yield from ("            $finish;", "        end", "    end")


def _literal(value: int, width: int) -> str:
    """In pieces if it is wider than a simulator reads at once."""
    if width <= _WIDEST_LITERAL:
        return f"{width}'h{value:x}"
    high, low = divmod(value, 1 << _WIDEST_LITERAL)
    return f"{{{_literal(high, width - _WIDEST_LITERAL)},\n{_literal(low, _WIDEST_LITERAL)}}}"


def _free_bits(stream: Stream, rows: Sequence[Row]) -> list[int]:
    """For each beat."""
    masks = []
    for row in rows:
        cells = [
            1 << kind.bits - 1 | (1 << kind.fraction_bits - 1) - 1
            if isinstance(kind, Float) and isnan(x)
            else 0
            for x, kind in zip(row, stream.kinds, strict=True)
        ]
        masks += stream.beats_of(cells)
    return masks
