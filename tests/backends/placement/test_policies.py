"""Each setting of a policy changes where a system goes."""

import json

import pytest

from graticule.cli import main
from graticule_backends.errors import ProgramError
from tests.backends.placement.boards import KERNELS, built, gap, line, places, term
from tests.support import Source

# `a` talks to `b` five times as much as to `c`, and those two are pinned far apart.
LOPSIDED = """
kernel chatty(in x: int, out b: int, out c: int, out d: int) {
    loop { let v = recv(x); for _i in 0..5 { send(b, v); } send(c, v); send(d, v); }
}
system top(in x: int, out y: int, out z: int) on board with rules {
    chan ab: int; chan ac: int; chan ad: int;
    node a = chatty(x, ab, ac, ad); node b = echo(ab, y); node c = add(ac, ad, z);
    pin b at (0, 0); pin c at (4, 0);
}"""


def test_with_no_costs_it_is_hops_and_with_them_traffic():
    bare = built("topology = grid(5, 1);", LOPSIDED)
    assert (places(bare)["a"], bare["hops"], bare["lower_bound"]) == ((3, 0), 5, 5)
    priced = built("topology = grid(5, 1); link_energy = 2[pJ];", LOPSIDED)
    assert (places(priced)["a"], priced["hops"], priced["optimal"]) == ((1, 0), 7, True)
    assert term(priced, "communication_energy") == pytest.approx((5 + 3 + 3) * 2e-12)
    assert priced["lower_bound"] <= 5


def test_hops_that_cost_nothing_are_still_few():
    assert built("topology = grid(3, 3); link_energy = 0;", line("abcde"))["hops"] == 4


def test_shortest_messages_outweighs_traffic():
    board = "topology = grid(5, 1); link_energy = 2[pJ];"
    assert built(board, LOPSIDED, "shortest_messages = true;")["hops"] == 5
    assert built(board, LOPSIDED, "shortest_messages = false;")["hops"] == 7


@pytest.mark.parametrize(
    ("difference", "rule"),
    [
        ("mul_energy = 1[pJ]", "execution_weight = 9[1/pJ]; communication_weight = 1[1/pJ];"),
        ("mul_time = 1[ns]", "critical_path_weight = 1[1/ns];"),
        ("mul_time = 1[ns]", "fewest_instructions = true;"),
        ("memory = 1[KiB]", "memory_weight = 100; communication_weight = 1[1/pJ];"),
        ("power_states = [running, blocked, asleep]", "sleep_over_polling = true;"),
        ("power_states = [running, blocked]", "synchronisation_weight = 1[1/ns];"),
    ],
)
def test_a_setting_draws_a_kernel_to_a_far_tile_that_suits_it(difference, rule):
    board = (
        "topology = grid(3, 1); link_energy = 1[pJ]; mul_time = 18[ns]; memory = 16[B]; "
        "power_states = [running]; "
        f"classes = [slow((0, 0), port_time = 50[ns]), apt((2, 0), {difference})];"
    )
    system = line("ab", "pin a at (0, 0);", "square", depth=2)
    assert places(built(board, system))["b"] == (1, 0)
    report = built(board, system, rule)
    assert (places(report)["b"], report["optimal"], report["policy"]) == ((2, 0), True, "rules")


def test_locality_bounds_the_length_of_every_channel():
    board = "topology = grid(5, 1); link_energy = 2[pJ];"
    report = built(board, LOPSIDED, "locality = 2;")
    assert (places(report)["a"], report["optimal"]) == ((2, 0), True)
    assert report["admissibility"]["limits"]["locality"]["margin"] == 0


@pytest.mark.parametrize("positions", ["a(0, 0), d(0.5, 0)", "a([(0, 0)]), d((0, 0.5))"])
def test_locality_follows_the_positions_that_are_given(positions):
    board, system = "topology = grid(4, 2);", line("abcd", "pin a at (0, 0); pin c at (2, 0);")
    assert gap(built(board, system), "a", "d") == 3
    assert gap(built(board, system, f"locality = 2; positions = [{positions}];"), "a", "d") == 1


@pytest.mark.parametrize("topology", ["grid(4, 4)", "torus(4, 4)"])
def test_thermal_separation_parts_only_pairs_over_the_budget(topology):
    board = f"topology = {topology}; mul_energy = 1[nJ];"
    system = line("abc").replace("a = echo", "a = square").replace("b = echo", "b = square")
    assert built(board, system)["hops"] == 2
    assert built(board, system, "thermal_separation = 2;")["hops"] == 4
    # `square` takes a nanojoule in four nanoseconds.
    assert built(board, system, "thermal_separation = 2; thermal_budget = 400[mW];")["hops"] == 3


@pytest.mark.parametrize(
    ("rule", "code", "words"),
    [
        ("thermal_separation = 3;", "colocation-infeasible", "`thermal_separation` of 3"),
        ("locality = 0.5;", "colocation-infeasible", "`locality` of 0.5"),
        ("locality = 1; positions = [z(0, 0)];", "unknown-name", "no node `z`"),
        ("locality = 1; positions = [a([(0, 0), (1, 1)])];", "type-mismatch", "2 positions"),
    ],
)
def test_a_policy_that_cannot_be_kept_is_an_error_in_it(rule, code, words):
    with pytest.raises(ProgramError) as raised:
        built("topology = grid(2, 2);", line("abc"), rule)
    (error,) = raised.value.diagnostics
    assert (error.code, error.place.declaration.name) == (code, "rules")
    assert words in error.message


@pytest.mark.parametrize(
    ("settings", "codes"),
    [
        ("critical_path_weight = 1[ns];", ["dimension-mismatch"]),
        ("execution_weight = 1;", ["dimension-mismatch"]),
        ("memory_weight = -1;", ["type-mismatch"]),
        ("locality = 1; locality = 2;", ["undecided"]),
        ("sleep_over_polling = yes;", ["unknown-name"]),
        ("thermal_separation = 2[mm];", ["type-mismatch"]),
        ("locality = 1[m] + 1[s]; memory_weight = 1 + 2;", ["undecided"]),
        ('locality = "near";', ["type-mismatch"]),
        ("locality = 1; positions = [a([(1[m], 0[m])])];", ["type-mismatch"]),
        ("energy = whatever; require nothing;", ["undecided", "undecided"]),
        ("thermal_budget = 1[W];", ["undecided"]),
    ],
)
def test_a_setting_that_cannot_be_read_is_only_a_warning(settings, codes):
    found = Source(f"policy rules {{ {settings} }}").diagnostics()
    assert [(each.code, each.severity) for each in found] == [(code, "warning") for code in codes]


def test_kernels_that_take_no_time_and_no_energy_are_not_hot():
    board = "topology = grid(2, 1); op_time = 0; op_energy = 0;"
    assert built(board, line("ab"), "thermal_separation = 2; thermal_budget = 1[W];")["hops"] == 1


def test_the_other_settings_still_hold():
    rules = "memory_weight = -1; thermal_separation = 2; locality = true; positions = [z(0, 0)];"
    assert built("topology = grid(3, 3);", line("ab"), rules)["hops"] == 2


def test_the_flag_replaces_the_systems_policy(tmp_path, capsys):
    file = tmp_path / "top.grat"
    chip = "chip board { topology = grid(5, 1); link_energy = 2[pJ]; }"
    policies = "policy rules { } policy brief { shortest_messages = true; }"
    file.write_text(f"{KERNELS} {chip} {policies} {LOPSIDED}", encoding="utf-8")
    (data := tmp_path / "in.json").write_text('{"x": [1]}', encoding="utf-8")
    entry = [str(file), "top", "--target", "board", "--format", "json"]
    for flags, at in (([], [1, 0]), (["--policy", "brief"], [3, 0])):
        assert main(["build", *entry, "-o", str(tmp_path / "out"), *flags]) == 0
        assert json.loads(capsys.readouterr().out)["placement"]["a"] == at
        assert main(["simulate", *entry, "--input", str(data), *flags]) == 0
        assert json.loads(capsys.readouterr().out)["nodes"]["a"]["at"] == at
    assert main(["run", *entry, "--policy", "breif"]) == 2
    assert "the policies are `rules` and `brief`" in capsys.readouterr().err
    assert main(["run", *entry[:2], "--policy", "brief"]) == 2
