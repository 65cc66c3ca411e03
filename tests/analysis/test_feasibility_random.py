"""The joint check on random chips of unlike nodes and links, against trying everything."""

from collections import Counter
from itertools import combinations
from random import Random

import pytest

from graticule_analysis.checks.colocation import check_colocation
from graticule_analysis.checks.colocation.cuts import overloaded_cut
from graticule_analysis.checks.colocation.obligations import refuting
from graticule_analysis.checks.colocation.problem import problem_of
from graticule_analysis.checks.colocation.search import Search
from graticule_analysis.checks.colocation.solving import Placed, solve
from graticule_analysis.solver import discharge
from graticule_analysis.systems.flatten import network
from tests.analysis.placements import allows, clause_text
from tests.analysis.second_solver import assert_cvc5_agrees
from tests.analysis.uneven_chips import random_case
from tests.support import Source


def loaded(source, text):
    source.edit(text)
    system = network(source.db, source.declaration("top"))
    return source.db, system, *system.chips[0]


def assert_valid(case, problem, placed):
    assert all(allows(clause, placed.tiles) for clause in case.clauses)
    assert case.nodes_suffice(placed.tiles)
    supplies = {(a, b, f"l{case.links.index(s[0])}"): s for a, b, s in case.arcs()}
    if problem.is_routed:
        drawn = []
        for channel, route in zip(case.channels, placed.routes, strict=True):
            reached = [placed.tiles[channel.writer]]
            for arc in route:
                assert arc.start in reached
                reached.append(arc.end)
            assert {placed.tiles[reader] for reader in channel.readers} <= set(reached)
            drawn.append({supplies[arc.start, arc.end, arc.link_class.name] for arc in route})
        assert case.links_suffice(drawn)


def compare(seeds):
    source, tally = Source(""), Counter()
    for seed in seeds:
        case = random_case(Random(seed))
        text = case.source()
        db, system, board, _ = arguments = loaded(source, text)
        findings = check_colocation(*arguments)
        codes = [each.code for each in findings.diagnostics]
        if not case.is_capable():
            assert set(codes) == {"capability-missing"}, text
            tally["incapable"] += 1
            continue
        assert findings.proofs, text
        assert_cvc5_agrees(findings)
        problem, _ = problem_of(db, system, board)
        verdict = solve(db, problem)
        if case.is_feasible(case.clauses):
            assert not codes, text
            assert_valid(case, problem, verdict)
            tally["feasible"] += 1
            continue
        tally[type(verdict.argument).__name__] += 1
        first = findings.diagnostics[0]
        expected = "colocation-infeasible" if case.is_feasible(()) else "resource-exceeded"
        assert first.code == expected, text
        labelled = {source.text_at(label.place) for label in first.labels}
        blamed = [clause for clause in case.clauses if clause_text(clause) in labelled]
        assert not case.is_feasible(blamed), text
        if blamed:
            assert all(map(case.is_feasible, combinations(case.clauses, len(blamed) - 1))), text
        if len(codes) == 1:
            for mended in [source.fixed(fix) for fix in first.fixes]:
                assert not check_colocation(*loaded(source, mended)).diagnostics, mended
    return tally


def test_verdicts_are_exact_blame_is_smallest_and_fixes_work():
    assert len(compare(range(15))) >= 4


@pytest.mark.slow
def test_every_argument_is_sound():
    tally = compare(range(15, 70))
    assert {"feasible", "incapable", "Homeless", "Shortage", "NoneType"} <= set(tally)


def compare_cuts(seeds):
    """An earlier argument hides most of them from `compare`."""
    source, found = Source(""), 0
    for seed in seeds:
        case = random_case(Random(seed))
        pins = [clause for clause in case.clauses if clause[0] == "pin"]
        if len({pin[1] for pin in pins}) == len(pins) > 1 and all(p[2] in case.nodes for p in pins):
            db, system, board, _ = loaded(source, case.source())
            problem, _ = problem_of(db, system, board)
            if cut := overloaded_cut(db, problem):
                assert not case.is_feasible(case.clauses), case
                assert discharge(db, refuting(problem, cut)).status == "unsat", case
                found += 1
    return found


def test_cuts_are_sound():
    assert compare_cuts(range(60)) >= 5


def test_the_search_alone_is_exact():
    source = Source("")
    for seed in range(1000, 1025):
        case = random_case(Random(seed))
        db, system, board, _ = loaded(source, case.source())
        problem, _ = problem_of(db, system, board)
        search = Search(db, problem, range(len(case.operations)))
        answer = discharge(db, search.obligation())
        assert answer.status == ("sat" if case.is_feasible(case.clauses) else "unsat"), case
        if answer.status == "sat":
            tiles = tuple(search.tiles_in(answer.model).values())
            assert_valid(case, problem, Placed(tiles, search.routes_in(answer.model)))
