"""Verdicts, blame and fixes on random small systems, against trying every placement."""

from collections import Counter
from random import Random

import pytest

from graticule_analysis.checks.colocation import check_colocation
from graticule_analysis.checks.colocation.problem import problem_of
from graticule_analysis.checks.colocation.search import Search
from graticule_analysis.solver import discharge
from graticule_analysis.systems.flatten import network
from tests.analysis.placements import Case, clause_text, random_case
from tests.analysis.second_solver import assert_cvc5_agrees
from tests.support import Source


def findings_on(source, text):
    source.edit(text)
    system = network(source.db, source.declaration("top"))
    return check_colocation(source.db, system, *system.chips[0])


def compare(seeds):
    source, tally = Source(""), Counter()
    for seed in seeds:
        case = random_case(Random(seed), most_clauses=5)
        text = case.source()
        findings = findings_on(source, text)
        assert findings.proofs, text
        assert_cvc5_agrees(findings)
        if case.is_feasible(case.clauses):
            assert not findings.diagnostics, text
            tally["feasible"] += 1
            continue
        first = findings.diagnostics[0]
        expected = "colocation-infeasible" if case.is_feasible(()) else "resource-exceeded"
        assert first.code == expected, text
        tally[expected] += 1
        labelled = {source.text_at(label.place) for label in first.labels}
        blamed = [clause for clause in case.clauses if clause_text(clause) in labelled]
        assert not case.is_feasible(blamed), text
        for clause in blamed:
            assert case.is_feasible([other for other in blamed if other != clause]), text
        if blamed:
            assert source.text_at(first.place) == clause_text(blamed[-1])
        if 0 < len(blamed) <= 3 and len(findings.diagnostics) == 1:
            assert first.fixes, text
            for mended in [source.fixed(fix) for fix in first.fixes]:
                assert not findings_on(source, mended).diagnostics, mended
    return tally


@pytest.mark.slow
def test_verdicts_are_exact_blame_is_minimal_and_fixes_work():
    tally = compare(range(100))
    assert min(tally.values()) >= 10
    assert len(tally) == 3


def test_the_search_alone_is_exact():
    source = Source("")
    for seed in range(200, 250):
        case = random_case(Random(seed), most_clauses=4)
        source.edit(case.source())
        system = network(source.db, source.declaration("top"))
        board = system.chips[0][0]
        problem, _ = problem_of(source.db, system, board)
        search = Search(source.db, problem, range(len(case.words)))
        verdict = discharge(source.db, search.obligation())
        assert verdict.status == ("sat" if case.is_feasible(case.clauses) else "unsat"), case


@pytest.mark.parametrize(
    ("words", "codes"),
    [
        ((5, 4, 4, 3, 2, 2), []),
        ((6, 6, 5, 3), ["resource-exceeded"]),
        ((6, 5, 3, 3, 3), ["resource-exceeded"]),
    ],
)
def test_packings_that_neither_counting_nor_first_fit_settles(words, codes):
    case = Case(2, 1, 4, 40, words, (), ())
    assert case.is_feasible(()) == (not codes)
    assert Source(case.source()).codes() == codes
