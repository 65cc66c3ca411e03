"""A short run of what `benchmarks/agreement.py` does at length."""

from dataclasses import replace

import pytest

from tests.agreement.programs import generated
from tests.agreement.targets import TARGETS
from tests.agreement.trials import AGREES, CAUGHT, FAULT, MISTAKES, planted, runs
from tests.support import Source

FUNCTIONS, SYSTEMS = [7, 11, 16, 28, 31, 32], [5, 25, 30]
# The dearer targets get fewer.
SHARES = dict.fromkeys(TARGETS, (31, 25)) | {"object": (16,), "opencl": (31,), "ga144": (32,)}
SHARES |= dict.fromkeys(("unoptimised", "cpu"), (*FUNCTIONS, *SYSTEMS))


@pytest.fixture(scope="module")
def source():
    return Source("")


@pytest.mark.parametrize(("seeds", "number"), [(FUNCTIONS, "float64"), (SYSTEMS, "float32")])
def test_every_target_agrees_with_the_interpreter(source, seeds, number):
    programs = list(map(generated, seeds))
    able = [name for name, each in TARGETS.items() if each.takes_systems or seeds is FUNCTIONS]
    shares = {name: SHARES[name] for name in able}
    due = {(name, x) for name in able for x in seeds if x in shares[name]}
    outcomes = list(runs(source, programs, shares, number))
    assert [each for each in outcomes if each.verdict != AGREES] == []
    assert {each[:2] for each in outcomes} == due | {("reference", seed) for seed in seeds}


@pytest.mark.parametrize("slip", [("[ft^-1]", "[m^-1]"), ("(-abs", "(abs")])
def test_a_program_that_computes_something_else_is_noticed(source, slip):
    program = generated(31)
    program.text = program.text.replace(*slip)
    (outcome,) = runs(source, [program], {}, "float64")
    assert (outcome.verdict, "instead of" in outcome.detail) == (FAULT, True)


def test_only_a_target_that_regroups_may_differ_in_the_last_place(source, monkeypatch):
    def nudged(value):
        if isinstance(value, list):
            return list(map(nudged, value))
        return value * (1 + 2**-52) if isinstance(value, float) else value

    loose = replace(TARGETS["cpu"], run=lambda batch, options: [nudged(batch.run(options))])
    monkeypatch.setitem(TARGETS, "loose", loose)
    monkeypatch.setitem(TARGETS, "exact", replace(loose, regroups=False))
    shares = dict.fromkeys(("loose", "exact"), (31,))
    outcomes = runs(source, [generated(31)], shares, "float64")
    assert [each.verdict for each in outcomes] == [AGREES, AGREES, FAULT]


def test_a_crash_that_needs_the_whole_batch_is_still_a_fault(source, monkeypatch):
    def run(batch, options):
        assert len(batch.programs) == 1
        return [batch.run(options)]

    monkeypatch.setitem(TARGETS, "frail", replace(TARGETS["cpu"], run=run))
    outcomes = runs(source, [generated(31), generated(32)], {"frail": (31, 32)}, "float64")
    assert [each.verdict for each in outcomes] == [AGREES, AGREES, FAULT, FAULT]


def test_planted_mistakes_are_caught(source):
    outcomes = [planted(source, generated(seed)) for seed in range(20, 36)]
    assert [each for each in outcomes if each.verdict == FAULT] == []
    caught = {each.trial for each in outcomes if each.verdict == CAUGHT}
    assert caught == {f"{kind} mistake" for kind in MISTAKES}
