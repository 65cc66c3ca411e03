"""Systems as state machines and queues, simulated against the interpreter."""

import random
from dataclasses import replace

import pytest

from graticule_backends.errors import ProgramError
from graticule_backends.fpga.constraints import constraints
from graticule_backends.fpga.report import description
from graticule_backends.fpga.samples import sample_trial
from graticule_backends.fpga.simulation import simulate
from graticule_backends.pins import added_lines
from tests.backends.fpga.designs import assert_lint_free, designed, passed, run
from tests.backends.ga144.compiler.programs import KINDS
from tests.backends.ga144.systems import example, random_system
from tests.support import Source

KERNELS = """
kernel scale(in x: int, out y: int, by: int) { loop { send(y, band(recv(x) * by, 4095)); } }
kernel add(in a: int, in b: int, out y: int) { loop { send(y, recv(a) + recv(b)); } }
kernel burst(in x: int, out y: int) {
    loop {
        var all = [0; 32];
        for i in 0..32 { all[i] = recv(x); }
        for i in 0..32 { send(y, all[31 - i]); }
    }
}
"""


def system(body, ports="in x: int in 0..256, out y: int"):
    return f"{KERNELS} system main({ports}) on ecp5 {{ {body} }}"


@pytest.mark.parametrize("kind", ["kernel", "arrays"])
def test_random_kernels(kind, sample):
    checked = 0
    for seed in sample(range(2, 60), 4):
        text = KINDS[kind](random.Random(seed))
        text = text.replace("node n", "require sample_rate >= 1[MHz]; node n", seed % 2)
        if not (source := Source(text)).codes():
            checked += passed(designed(source), seed)
    assert checked


def test_random_systems(sample, tmp_path):
    for seed in sample(range(40), 3):
        design = designed(random_system(seed)[0], "top")
        assert passed(design, seed + 1) == 2 * 64
    assert_lint_free(design, tmp_path)


def test_the_example_keeps_its_rate_with_two_multipliers(tmp_path):
    design = designed(example("fpga"), "spectrum")
    report = description(design).data
    assert (report["dsp"], report["fifos"]) == (2, {"slow": 4})
    assert report["ports"][0]["interval"] <= 10
    assert passed(design) == 2
    assert_lint_free(design, tmp_path)


def test_the_example_finds_a_tone():
    samples = [(1, 1, 1, 1, -1, -1, -1, -1)[at // 4 % 8] / 2 for at in range(64)]
    done = run(example("fpga"), {"samples": samples}, name="spectrum")
    last = done.output["bins"][1]
    sizes = [abs(complex(*each)) for each in zip(last["re"], last["im"], strict=True)]
    assert max(range(5), key=sizes.__getitem__) == 1
    assert "not run on a board" in done.notes[0]


@pytest.mark.parametrize("depth", [0, 1, 2, 5, 300])
def test_queues_of_each_kind_pass_values_at_the_rate_estimated(depth):
    body = f"chan c: int depth {depth}; node a = scale(x, c, 77); node b = burst(c, y);"
    design = designed(system(body))
    assert passed(design) == 64
    trial = replace(sample_trial(design), expected=None, take=None, seed=0)
    short, long = (simulate(design, replace(trial, inputs={0: [(1,)] * n})) for n in (64, 128))
    measured = (long.cycles - short.cycles) / 64
    assert description(design).data["ports"][0]["interval"] == pytest.approx(measured, rel=0.05)


def test_pipelines_that_fork_and_join_take_a_value_a_cycle():
    body = """chan both: int broadcast; chan l: int; chan r: int;
    node a = scale(x, both, 77); node b = scale(both, l, 91); node c = scale(both, r, 107);
    node d = add(l, r, y); require sample_rate >= 100[MHz] and throughput >= 100[MHz];"""
    source = Source(system(body))
    assert source.codes() == []
    design = designed(source)
    assert passed(design) == 64
    trial = replace(sample_trial(design), expected=None, take=None, seed=0)
    short, long = (simulate(design, replace(trial, inputs={0: [(1,)] * n})) for n in (32, 64))
    assert long.cycles - short.cycles == 32


def test_an_input_that_two_nodes_read_at_different_times():
    body = "chan c: int; node a = burst(x, c); node b = add(c, x, y);"
    assert passed(designed(system(body, "in x: int in 0..256 broadcast, out y: int"))) == 64


def test_a_barrier_and_ports_chosen_by_data():
    text = """kernel deal(in x: int, out y[3]: int) { loop { let v = recv(x); send(y[v % 3], v); } }
    kernel count(out y: int) { var n = 0; loop { send(y, n); n = n + 1; } }
    system main(in x: int in 0..99, out y[3]: int, out ticks: int) {
        node a = deal(x, y); node b = count(ticks); barrier a, b;
    }"""
    data = {"x": [5, 3, 4, 8, 0]}
    assert run(text, data).output == run(text, data, "reference").output


def test_a_history_lives_in_block_ram():
    text = """kernel echo(in x: int, out y: int) {
        var past = [0; 1000]; var at = 0;
        loop { let v = recv(x); send(y, v + past[at]); past[at] = v; at = (at + 1) % 1000; }
    }
    system main(in x: int in 0..50000, out y: int) { node a = echo(x, y); }"""
    data = {"x": list(range(1010))}
    assert run(text, data).output == {"y": [n + max(0, n - 1000) for n in range(1010)]}
    assert description(designed(text)).data["block_ram"] == 1


def test_an_endless_source_stops_at_take_or_at_the_limit():
    text = """kernel count(out y: int) { var n = 0; loop { send(y, n); n = n + 1; } }
    system main(out y: int) { node a = count(y); }"""
    assert run(text, {}, take=3).output == {"y": [0, 1, 2]}
    with pytest.raises(ProgramError, match="did not end within 200 steps"):
        run(text, {}, steps=200)
    with pytest.raises(ProgramError, match="did not end within 2 steps"):
        run(text, {}, take=3, steps=2)


def test_a_check_fails_even_if_its_kernel_then_waits_for_ever():
    text = """kernel k(in x: int, out y: int) {
        loop { let v = [4, 5][recv(x)]; send(y, v + recv(x)); }
    }
    system main(in x: int, out y: int) { node a = k(x, y); }"""
    with pytest.raises(ProgramError) as failure:
        run(text, {"x": [0, 0, 2]})
    assert failure.value.diagnostics[0].code == "out-of-range"


def test_groups_become_placement_constraints():
    body = """chan c[3]: int; node a = scale(x, c[0], 3);
    node b[i in 0..2] = scale(c[i], c[i + 1], 5);
    node reg = scale(c[2], y, 7); colocate a, b[0] in tile; colocate b[1], reg in column;
    require clock >= 80[MHz];"""
    source = Source(system(body))
    suffix, text = constraints(designed(source, target="artix7"))
    assert suffix == "xdc"
    assert "create_clock -name clk -period 12.500 [get_ports clk]" in text
    assert "[get_cells {a b_0}]" in text
    assert "{CLOCKREGION_X0Y0:CLOCKREGION_X0Y0}" in text
    assert "[get_cells {b_1 reg_}]" in text
    assert "{CLOCKREGION_X1Y0:CLOCKREGION_X1Y3}" in text
    _, lattice = constraints(designed(source))
    assert 'FREQUENCY PORT "clk" 80.000000 MHZ;' in lattice
    assert not added_lines((text + lattice).encode(), {})


def test_a_run_ends_where_the_declared_depths_say():
    text = """kernel count(out y: int, out z: int) {
        var n = 0; loop { send(y, n); send(z, n); n = n + 1; }
    }
    kernel add(in a: int, in b: int, out y: int) { loop { send(y, recv(a) + recv(b)); } }
    system main(in x: int, out y: int, out ticks: int) {
        chan c: int; node a = count(c, ticks); node b = add(x, c, y);
    }"""
    done = run(text, {"x": [10, 20]})
    assert done.output == {"y": [10, 21], "ticks": [0, 1]}
    assert "more on `ticks`" in done.notes[1]
    assert passed(designed(text))


def test_what_a_circuit_does_not_promise_is_undecided():
    chip = "chip ecp5 { family = fpga; topology = shared(); op_time = 1[ns]; }"
    body = "node a = scale(x, y, 3); pin a at (0, 0); require latency <= 1[s] and energy <= 1[J];"
    assert Source(chip + system(body)).codes() == ["undecided"] * 3


def test_a_deadlock_with_no_verdict_is_found_by_a_run():
    body = """chan both: int broadcast; chan c: int;
    node a = scale(x, both, 1); node b = rare(both, c); node d = add(both, c, y);"""
    rare = """kernel rare(in x: int, out y: int) {
        loop { let v = recv(x); if bxor(v, 5) != 1239 { send(y, v); } }
    }"""
    source = Source(rare + system(body, "in x: int, out y: int"))
    assert source.codes() == ["undecided"]
    assert run(source, {"x": [1, 2]}).output == {"y": [2, 4]}
    with pytest.raises(ProgramError) as failure:
        run(source, {"x": [1234] * 9})
    assert failure.value.diagnostics[0].code == "deadlock"
