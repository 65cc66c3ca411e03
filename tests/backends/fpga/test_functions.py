"""Functions as pipelines and state machines, simulated against the interpreter."""

import random
import re
import weakref
from dataclasses import replace

import pytest

from graticule_backends.errors import ProgramError, UsageError
from graticule_backends.fpga.interning import interned
from graticule_backends.fpga.netlist import Module
from graticule_backends.fpga.report import description
from graticule_backends.fpga.samples import sample_trial
from graticule_backends.fpga.simulation import simulate, transcript
from graticule_backends.fpga.verilog import verilog
from graticule_language.diagnostics import has_errors
from tests import aggregate_programs
from tests.backends.fpga.designs import assert_lint_free, designed, passed, run, synthesised
from tests.backends.ga144.compiler.programs import KINDS
from tests.support import Source

DOT = "fn main(a: [real in -1..=1; 8], b: [real in -1..=1; 8]) -> real on ecp5 {} {{ dot(a, b) }}"


def figures(design):
    return description(design).data


@pytest.mark.parametrize("kind", ["expression", "function", "named_fixed", "inferred_fixed"])
def test_random_functions(kind, sample):
    checked = 0
    for seed in sample(range(60), 3):
        text = KINDS[kind](random.Random(seed))
        text = text.replace(" {", " require sample_rate >= 1[MHz] {", seed % 2)
        if not has_errors((source := Source(text)).diagnostics()):
            checked += passed(designed(source, target=("ecp5", "artix7")[seed // 2 % 2]), seed + 1)
    assert checked


def test_random_programs_over_aggregates(sample):
    for seed in sample([1, 3, 4], 1):
        assert passed(designed(aggregate_programs.Program(seed).text))


@pytest.mark.parametrize("number", ["float32", "posit16"])
def test_division_and_roots_in_other_formats(number):
    text = "fn main(a: real, b: real) { (sqrt(a) / b, a < b, floor(a)) }"
    assert passed(designed(text, number=number)) == 16


def test_a_pipeline_takes_an_input_a_cycle_and_has_the_latency_reported():
    design = designed(DOT.format(""))
    trial = replace(sample_trial(design), expected=None, seed=0)
    report, calls = figures(design), trial.inputs[0]
    assert (report["form"], report["interval"], report["dsp"]) == ("pipeline", 1, 8)
    one, all_ = (simulate(design, replace(trial, inputs={0: x})).cycles for x in (calls[:1], calls))
    assert all_ - one == len(calls) - 1
    assert one == 4 + report["latency"]  # the first input is offered in cycle 4


@pytest.mark.parametrize(("rate", "blocks"), [("50[MHz]", 4), ("25[MHz]", 2), ("48[kHz]", 1)])
def test_multipliers_are_shared_as_far_as_the_rate_allows(rate, blocks):
    design = designed(DOT.format(f"require sample_rate >= {rate}"))
    assert (figures(design)["dsp"], figures(design)["interval"]) == (blocks, 8 // blocks)
    assert passed(design)


def test_a_pipeline_that_waits_long_for_its_turn_is_not_idle():
    text = """fn main(a: [int<8>; 30], n: int in 1..99) -> int require sample_rate >= 3[MHz] {
        div(dot(a, a), n)
    }"""
    design = designed(text)
    assert (figures(design)["form"], figures(design)["interval"]) == ("pipeline", 30)
    assert passed(design, seed=44) == 16


def test_a_slower_clock_takes_fewer_stages():
    slow, usual = (designed(DOT.format(x)) for x in ("require clock >= 20[MHz]", ""))
    assert figures(slow)["latency"] < figures(usual)["latency"]
    assert passed(slow)


def test_a_motor_moves_a_point_with_21_multipliers():
    text = """use std.pga3;
    fn main(m: Motor in -1..=1, p: Point in -1..=1) -> Point { m >> p }"""
    design = designed(text)
    assert (design.job.selection.word, figures(design)["interval"]) == (18, 1)
    assert figures(design)["dsp"] <= 21
    assert passed(design) == 16


def test_large_arguments_go_to_block_ram_and_the_quire_takes_a_product_a_cycle():
    text = "fn main(a: [posit<16>; 300], b: [posit<16>; 300]) -> posit<16> { exact_dot(a, b) }"
    design = designed(text)
    report = figures(design)
    assert (report["form"], report["block_ram"], report["dsp"]) == ("state machine", 2, 1)
    loops = [each for each in next(iter(design.plans.values())).tables.values() if each.units]
    assert loops[0].interval == 1
    trial = sample_trial(design)
    trial = replace(trial, inputs={0: trial.inputs[0][:1]}, expected={1: trial.expected[1][:1]})
    assert "PASS" in transcript(design, trial)


def test_a_large_result_and_a_loop_that_depends_on_data(tmp_path):
    text = """fn main(n: int in 0..=400) -> [int; 260] {
        var total = 0;
        for i in 0..n { total = band(total * 3 + i, 1023); }
        [total - i for i in 0..260]
    }"""
    calls = [{"n": each} for each in (0, 1, 400)]
    assert run(text, calls).output == run(text, calls, "reference").output
    assert_lint_free(designed(text), tmp_path)


def test_a_long_while_loop_is_not_unrolled():
    text = """fn main(a: int, b: int) -> int {
        var x = a; var y = b;
        while y != 0 at most 100 { let rest = x % y; x = y; y = rest; }
        x
    }"""
    assert figures(designed(text))["form"] == "state machine"
    assert run(text, {"a": 48, "b": 18}).output == {"result": 6}


def test_a_failed_check_is_reported_with_its_input():
    text = "fn main(a: int<8>, i: int) -> int { [1, 2, 3][i] + div(100, a) }"
    good = {"a": 7, "i": 1}
    for bad in ({"a": 0, "i": 2}, {"a": 0, "i": 3}):
        messages = []
        for target in ("ecp5", "reference"):
            with pytest.raises(ProgramError) as failure:
                run(text, [good, good, bad, good], target)
            messages.append(failure.value.diagnostics)
        assert messages[0] == messages[1]


def test_an_input_outside_its_range_is_refused():
    with pytest.raises(ProgramError, match="x"):
        run("fn main(x: int in 0..8) { x + 1 }", {"x": 300})


def test_the_test_bench_fails_on_a_wrong_value():
    design = designed("fn main(x: int in 0..100) { x + 1 }")
    trial = sample_trial(design)
    *rest, (last,) = trial.expected[1]
    with pytest.raises(UsageError, match="FAIL: beat 15"):
        transcript(design, replace(trial, expected={1: [*rest, (last + 1,)]}))


def test_a_function_may_be_named_as_a_port_is(tmp_path):
    assert_lint_free(designed("fn idle(a: int) -> int { a + 1 }", "idle"), tmp_path)


def test_names_and_units_are_kept_and_keywords_escaped(tmp_path):
    text = """fn module(wire: real[mm] in 0..=2, θ: real in 0..=1, clk: bool) -> real[mm] {
        let always = wire * θ;
        let verilator = always + wire;
        if clk { verilator } else { always }
    }"""
    design = designed(text, "module")
    printed = verilog(design.top)
    assert "module module_ (" in printed
    assert re.search(r"wire_ = .*// fixed<\d+, \d+> in mm", printed)
    assert "always_" in printed
    assert "theta" in printed
    assert_lint_free(design, tmp_path)
    assert passed(design)


def test_yosys_finds_the_blocks_that_were_estimated(sample, tmp_path):
    text = """const SQUARES = [i * i % 65521 for i in 0..1024];
    fn main(i: int in 0..1024, x: int<16>) -> int { SQUARES[i] * x }"""
    targets = [("ecp5", "MULT18X18D", "DP16KD"), ("artix7", "DSP48E1", "RAMB18E1")]
    for target, dsp, ram in sample(targets, 1):
        design = designed(text, target=target)
        cells, report = synthesised(design, tmp_path), figures(design)
        assert cells[dsp] == report["dsp"] == 1
        assert cells[ram] == report["block_ram"] * design.device.banks_a_block == 1


@pytest.mark.parametrize("type_", ["int in 0.2..0.7", "uint<8> in 300..400"])
def test_a_range_that_holds_no_value_gives_a_bench_with_no_calls(type_):
    trial = sample_trial(designed(f"fn main(x: {type_}) -> int {{ x }}"))
    assert trial.inputs == {0: []}


def test_operators_are_shared_while_in_use_and_forgotten_after():
    made = interned(lambda width: Module(f"m{width}", "", (), {}))
    held, dropped = made(0), weakref.ref(made(1))
    for width in range(2, 1000):
        made(width)
    assert made(0) is held
    assert dropped() is None
