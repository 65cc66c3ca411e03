"""The co-location check, from source text to what the user reads."""

import pytest

from tests.analysis.second_solver import assert_cvc5_agrees
from tests.support import EXAMPLES, Source

KERNELS = """
kernel echo(in x: int, out y: int) { loop { send(y, recv(x)); } }
kernel delay(in x: int, out y: int) {
    var line = [0; 100];
    loop { for i in 0..100 { send(y, line[i]); line[i] = recv(x); } }
}
"""


def system(chip, count, clauses="", kernel="echo"):
    return f"""{KERNELS} chip board {{ {chip} }}
    system top(in x[{count}]: int, out y[{count}]: int) on board {{
        node w[i in 0..{count}] = {kernel}(x[i], y[i]);
        {clauses}
    }}"""


def diagnostics(text):
    source = Source(text)
    for findings in source.findings():
        assert_cvc5_agrees(findings)
    return source, source.diagnostics()


def only_diagnostic(text, code):
    source, (found,) = diagnostics(text)
    assert found.code == code
    for fix in found.fixes:
        assert Source(source.fixed(fix)).codes() == [], fix.title
    return source, found


def test_any_two_fit_but_three_do_not():
    text = (EXAMPLES / "mistakes.grat").read_text(encoding="utf-8")
    source, found = only_diagnostic(text[text.index("chip small") :], "colocation-infeasible")
    assert found.message.endswith(
        "`a` 400 B + `b` 400 B + `c` 400 B = 1,200 B, but a node of `small` has 1,024 B"
    )
    assert source.text_at(found.place) == "colocate a, b, c in tile;"
    assert {"a", "b", "c", "1[KiB]"} <= {source.text_at(label.place) for label in found.labels}
    assert [fix.title for fix in found.fixes] == [
        "Relax the group to `row`",
        "Relax the group to `column`",
        "Relax the group to `block(2, 1)`",
        "Split `c` from the group",
        "Remove `colocate a, b, c in tile`",
    ]


@pytest.mark.parametrize(
    ("text", "ending"),
    [
        (
            system("topology = grid(10, 10);", 101),
            "101 kernels need a slot each, but `board` has 100 nodes × 1 slot = 100 slots",
        ),
        (
            system("topology = grid(2, 2); memory = 399[B];", 1, kernel="delay"),
            "it needs `line` 400 B, but a node has 399 B",
        ),
        (
            system("topology = grid(9, 9); memory = 1100[B]; slots = 9;", 163, kernel="delay"),
            "there are 163 of them, but `board` has 81 nodes",
        ),
    ],
    ids=["slots", "one kernel", "bins"],
)
def test_shortages_without_a_clause_are_counted(text, ending):
    source, found = only_diagnostic(text, "resource-exceeded")
    assert found.message.endswith(ending)
    assert source.text_at(found.place) == "board"


@pytest.mark.parametrize(("memory", "codes"), [(30, []), (29, ["resource-exceeded"])])
def test_buffers_count_against_the_reader(memory, codes):
    text = f"""
    chip board {{ topology = grid(2, 1); memory = {memory}[B]; }}
    kernel make(out y: (real, bool)) {{ loop {{ send(y, (1.0, true)); }} }}
    kernel drop(in x: (real, bool)) {{ loop {{ let (_a, _b) = recv(x); }} }}
    system top() on board {{ chan c: (real, bool) depth 6; node a = make(c); node b = drop(c); }}"""
    assert Source(text).codes() == codes


@pytest.mark.parametrize(
    ("clauses", "part"),
    [
        ("pin w[0] at (3, 0);", "outside `board`, whose nodes run from (0, 0) to (2, 2)"),
        ("pin w[0] at (0, 0); pin w[0] at (1, 0);", "pinned at both (0, 0) and (1, 0)"),
        ("pin w[0] at (1, 1); pin w[1] at (1, 1);", "`w[0]` and `w[1]` cannot share a node"),
        ("pin w[0] at (0, 0); pin w[1] at (1, 1); colocate w[0], w[1] in row;", "share a row"),
        ("colocate w[0], w[1] in row; colocate w[0], w[1] in column;", "cannot share a node"),
        ("colocate w[i in 0..3] in row; colocate w[2], w[3] in row;", "cannot share a row"),
        ("colocate w[i in 0..5] in block(2, 2);", "cannot share a 2 × 2 block"),
        (
            "colocate w[i in 0..4] in block(2, 2); colocate w[i in 4..8] in block(2, 2);",
            "no placement of `top` on `board` satisfies",
        ),
    ],
)
def test_the_last_clause_of_a_conflict_is_blamed(clauses, part):
    bystander = "colocate w[6], w[7] in block(3, 2);"
    text = system("topology = grid(3, 3);", 8, clauses + bystander)
    source, found = only_diagnostic(text, "colocation-infeasible")
    assert part in found.message
    assert clauses.endswith(source.text_at(found.place))
    assert bystander not in [source.text_at(label.place) for label in found.labels]
    assert found.fixes


def test_separate_conflicts_are_each_reported():
    text = system("topology = grid(2, 2);", 2, "pin w[0] at (2, 0); pin w[1] at (0, 5);")
    _, found = diagnostics(text)
    assert [each.fixes[0].title for each in found] == [
        "Move the pin to (1, 0)",
        "Move the pin to (0, 1)",
    ]


def test_a_chip_without_tiles_constrains_nothing():
    text = system(
        "family = cpu; topology = shared();", 3, "colocate w in tile; pin w[0] at (9, 9);"
    )
    assert Source(text).codes() == []


@pytest.mark.slow
def test_a_full_chip_with_many_groups_is_placed_without_search():
    rows = [f"colocate w[i in {20 * n}..{20 * n + 20}] in row;" for n in range(10)]
    blocks = [f"colocate w[i in {n}..{n + 4}] in block(2, 2);" for n in range(200, 400, 4)]
    _, found = diagnostics(system("topology = grid(20, 20);", 400, " ".join(rows + blocks)))
    assert found == []
