"""Past a limit, every command and request gives `limit-exceeded` or goes on as usual."""

import re
from fractions import Fraction
from pathlib import Path

import pytest

from graticule_analysis.ir.scalarize import forecasts
from graticule_analysis.systems import sizes
from graticule_ide.completion import complete
from graticule_ide.hover import hover
from graticule_ide.runnables import runnables
from graticule_ide.structure.highlighting import highlights
from graticule_ide.workspace import Workspace
from graticule_language import limits, modules
from graticule_language.chips.census import Census
from graticule_language.elaborate.chips import chip
from graticule_language.elaborate.declarations import elaborate
from graticule_language.source import ENOUGH_BYTES
from graticule_language.suggestions import closest
from tests.oversize import CASES, calls, lines, main, nest, nested, sized
from tests.support import ROOT, Source


def figure(written):
    base, _, power = written.replace(",", "").removesuffix(" − 1").partition("^")
    return int(base) ** int(power or 1) - written.endswith(" − 1")


def test_the_manual_states_every_limit():
    page = (ROOT / "docs/limits.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| ([^|]+) \| .+ \| `([A-Z_]+)` \|$", page, re.MULTILINE)
    kept = {name: Fraction(repr(value)) for name, value in vars(limits).items() if name.isupper()}
    assert sorted((name, figure(written)) for written, name in rows) == sorted(kept.items())


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if not case.is_dear])
def test_check_names_the_limit(name):
    found = Source(CASES[name].text()).diagnostics()
    assert any(x.code == "limit-exceeded" and CASES[name].words in x.message for x in found)
    assert "internal-error" not in [each.code for each in found]


def test_repeated_calls_are_refused_once_where_they_pass_the_limit():
    def refused(count):
        text = calls("sin(x)", "f@(x) + f@(x + 1)", count).replace(" on cpu", "")
        return [each.message.split()[0] for each in Source(text).diagnostics()]

    # `f18` makes 2 ** 19 - 2 calls.
    assert (refused(10), refused(40)) == ([], ["`f18`"])


@pytest.fixture
def small_limits(monkeypatch):
    monkeypatch.setattr(limits, "FILE_CHARACTERS", 2_000)
    monkeypatch.setattr(limits, "DECLARATION_TOKENS", 500)
    monkeypatch.setattr(limits, "EXPRESSION_DEPTH", 50)


UNREAD = {
    "file": main("x") + lines("const A# = 1;", 200),
    "tokens": main(f"sum([{'x,' * 300}])"),
    "depth": main(nested("(", "x", ")", 60)),
}


@pytest.mark.usefixtures("small_limits")
@pytest.mark.parametrize("name", UNREAD)
@pytest.mark.parametrize(
    "command",
    [
        "fmt main.grat",
        "inspect main.grat main",
        "run main.grat main",
        "build main.grat main --target cpu -o out",
        "view main.grat main -o map.html",
    ],
)
def test_commands_refuse_text_past_a_limit(graticule, name, command):
    result = graticule(f"{command} --format json", {"main.grat": UNREAD[name]})
    assert (result.status, result.codes) == (1, ["limit-exceeded"])
    assert Path("main.grat").read_text() == UNREAD[name]


@pytest.mark.usefixtures("small_limits")
@pytest.mark.parametrize("name", UNREAD)
def test_an_editor_is_answered_and_recovers(tmp_path, name):
    workspace, text = Workspace(), UNREAD[name]
    file = workspace.open(tmp_path / "main.grat", text)
    for offset in (4, len(text) // 2, len(text)):
        hover(workspace.db, file, offset)
        complete(workspace, file, offset)
    for each in modules.declarations(workspace.db, file):
        highlights(workspace.db, each, names_only=False)
    assert [each.code for each in workspace.diagnostics(file)] == ["limit-exceeded"]
    workspace.change(file, "const A = b;")
    assert [each.code for each in workspace.diagnostics(file)] == ["unknown-name"]


def test_a_huge_file_is_not_read_whole(graticule):
    with Path("main.grat").open("wb") as file:
        file.truncate(100 * ENOUGH_BYTES)  # sparse, so it takes no room
    assert graticule("fmt main.grat --format json").codes == ["limit-exceeded"]


def test_a_nest_past_the_limit_is_refused_once_and_its_large_parts_are_not_unrolled(monkeypatch):
    monkeypatch.setattr(sizes, "_QUICKLY_CHECKED_NODES", 2)
    source = Source(nest(20))
    (found,) = source.diagnostics()
    assert (found.code, source.text_at(found.place)) == ("limit-exceeded", "s16")
    assert len(runnables(source.db, source.path)) == 22
    assert source.db.executions["flattened"] == 2  # `s0` and `s16`


def test_a_size_past_a_limit_draws_no_second_error():
    dead = "chip c { topology = grid(2, 2); dead = [(i, i) for i in 0..2000000000]; }"
    assert Source(dead).codes() == ["limit-exceeded"]
    assert Source(dead.replace("2000000000", "SIDE")).codes() == ["unknown-name"]


def test_a_misspelling_is_still_found_among_very_many_names():
    names = [f"{word}_{n}" for word in ("velocity", "volume", "voltage") for n in range(300)]
    assert closest("vlocity_217", names) == ["velocity_217"]


def test_mistakes_in_many_declarations_share_one_index_of_names():
    text = lines("fn velocity_#() -> real { vleocity_@() }", 110)
    source = Source(text)
    hints = [
        elaborate(source.db, each).diagnostics[0].hint
        for each in modules.declarations(source.db, source.path)[100:103]
    ]
    assert hints == [f"did you mean `velocity_{n}`?" for n in (100, 101, 102)]
    assert source.db.executions["lexicon"] == 1


def test_code_that_folds_away_is_not_refused():
    doubled = calls("sin(x)", "f@(f@(x))").replace("f40(x) }", "spared(x) }")
    body = "var t = x; for i in 3..3 { t = f40(t); } if 1 > 2 { f40(t) } else { t + 1 }"
    assert Source(f"{doubled}fn spared(x: real) -> real {{ {body} }}").call("main", [2.0]) == (3.0,)


def test_doubled_calls_in_branches_that_fit_are_not_refused(monkeypatch):
    monkeypatch.setattr(limits, "EMITTED_OPERATIONS", 12_000)
    text = calls("x + 1", "if x > 0 { f@(f@(x)) } else { x }", 9)
    assert Source(text).call("main", [1.0]) == (1 + 2**9,)


def test_sizes_are_refused_early_only_if_their_number_doubles(monkeypatch):
    monkeypatch.setattr("graticule_analysis.saturation.forecasts._LONG_DOUBLING", 8)
    monkeypatch.setattr(limits, "INSTANCE_PARTS", 16)
    doubled = Source(sized("2 * N", "2 * N + 1", 12))
    assert doubled.codes() == ["limit-exceeded"]
    assert doubled.db.executions["saturated"] < 20
    assert Source(sized("2 * N", "2 * N + 1", 4)).call("main", [1.0]) == (sum(range(16, 32)),)
    assert Source(sized("N", "N + 1", 6)).call("main", [1.0]) == (2**6 * (1 + 6 / 2),)


def test_a_forecast_refuses_no_derivative_that_fits(monkeypatch):
    def fits(text):
        return not Source(text).codes()

    monkeypatch.setattr(limits, "EMITTED_OPERATIONS", 2_000)
    bodies = {"var t = x; for i in 0..99 { t = t * x; } t": (6, 8), "sin(x) / x": (8, 20)}
    texts = [calls(body, "derivative(f@, x)", n) for body, ns in bodies.items() for n in ns]
    foreseen = list(map(fits, texts))
    monkeypatch.setattr(forecasts.Orders, "work_to_come", lambda *_: 0)
    assert foreseen == list(map(fits, texts)) == [True, False, True, False]


@pytest.mark.parametrize(
    "topology",
    [
        "beside(above(hilbert(1), carpet(1)), nest(gasket(1), dragon(2)))",
        "islands(apollonian(1), 2, 1, levels = 2)",
        "tree(beside(torus(3, 2), array(1, 2)), 3, lateral = 0.5)",
    ],
)
def test_the_census_counts_what_is_laid_out(topology):
    source = Source(f"chip c {{ topology = {topology}; }}")
    found = chip(source.db, source.declaration("c"))
    assert Census().nodes(found.blueprint.shape) == len(found.fabric.nodes)
