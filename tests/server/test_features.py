"""Each feature of the server, through real standard input and output."""

import asyncio
import json
import random
from pathlib import Path

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.uris import to_fs_path

from tests.server.editor import editing

pytestmark = pytest.mark.asyncio(loop_scope="module")

EXAMPLES = Path(__file__).parents[2] / "examples"
MISTAKES = (EXAMPLES / "mistakes.grat").read_text(encoding="utf-8")
MOTORS = (EXAMPLES / "motors.grat").read_text(encoding="utf-8")
SENSOR = (EXAMPLES / "sensor.grat").read_text(encoding="utf-8")
FOUR_CHECKS = ["dimension-mismatch", "grade-mismatch", "deadlock", "colocation-infeasible"]
REACH = "fn reach(v: real[m/s], t: real[s]) -> real[m] { v * t }\n"
USER = "use lib;\nfn twice(v: real[m/s], t: real[s]) -> real[m] { 2 * reach(v, t) }\n"


async def test_capabilities(editor):
    offered = editor.capabilities
    assert offered.text_document_sync.change == types.TextDocumentSyncKind.Incremental
    assert offered.text_document_sync.open_close
    assert offered.hover_provider
    assert offered.inlay_hint_provider
    assert offered.code_action_provider
    assert "graticule.buildTarget" in offered.execute_command_provider.commands


async def test_the_four_mistakes_come_with_labels_and_hints(editor, tmp_path):
    uri = editor.open(tmp_path / "mistakes.grat", MISTAKES)
    found = await editor.diagnostics(uri)
    assert [each.code for each in found] == FOUR_CHECKS
    for each in found:
        assert f"// {each.code}" in MISTAKES.split("\n")[each.range.start.line]
        assert each.severity == types.DiagnosticSeverity.Error
        assert "\nhint: " in each.message
        assert each.code in Path(to_fs_path(each.code_description.href)).read_text("utf-8")
        assert {related.location.uri for related in each.related_information} == {uri}


async def test_typing_a_mistake_in_and_out_then_closing(editor, tmp_path):
    uri = editor.open(tmp_path / "a folder" / "é #1.grat", REACH)
    assert await editor.codes(uri) == []
    editor.replace(uri, "v * t", "v * t + t")
    assert await editor.codes(uri) == ["dimension-mismatch"]
    editor.replace(uri, " + t", "")
    assert await editor.codes(uri) == []
    editor.rewrite(uri, "fn (")
    assert await editor.codes(uri) == ["syntax"]
    editor.close(uri)
    assert await editor.codes(uri) == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
async def test_positions_are_exact(encoding, tmp_path):
    text = "// \f \u2028 😀\r\n// 😀😀 é\r\nfn f(x: real[µm]) -> real[µm] { x + 1[µm] }\r\n"
    async with editing(tmp_path, encoding) as editor:
        assert editor.capabilities.position_encoding == encoding
        uri = editor.open(tmp_path / "wide.grat", text)
        assert await editor.codes(uri) == []
        editor.replace(uri, "x + 1[µm]", "1[µm] + missing")
        (unknown,) = await editor.diagnostics(uri)
        assert unknown.range == editor.range_of(uri, "missing")
        editor.replace(uri, " é\r\n", "\r\nconst A = 1[µm] * absent;\r\n")
        ranges = [each.range for each in await editor.diagnostics(uri)]
        assert ranges == [editor.range_of(uri, "absent"), editor.range_of(uri, "missing")]
        editor.replace(uri, "missing", "x")
        assert (await editor.hover(uri, "x }")).range.start == editor.range_of(uri, "x }").start


async def test_a_burst_of_random_edits_ends_as_a_fresh_document_would(editor, tmp_path):
    chance = random.Random(7)
    uri = editor.open(tmp_path / "edited.grat", MISTAKES)
    hovers = []
    for _ in range(100):
        start = chance.randrange(len(editor.texts[uri]) - 5)
        new = chance.choice(["", " ", "\n", "😀", "x", "}"])
        editor.splice(uri, [(start, start + chance.randrange(3), new), (0, 0, " ")])
        if chance.random() < 0.1:
            hovers.append(editor.hover(uri, "x"))
    edited = await editor.diagnostics(uri)
    fresh = await editor.diagnostics(editor.open(tmp_path / "fresh.grat", editor.texts[uri]))
    assert edited
    assert [(d.range, d.message) for d in edited] == [(d.range, d.message) for d in fresh]
    versions = [each.version for each in editor.published if each.uri == uri]
    assert versions == sorted(versions)
    for answer in await asyncio.gather(*hovers, return_exceptions=True):
        if isinstance(answer, Exception):
            assert answer.code == types.LSPErrorCodes.ContentModified


async def test_a_request_sees_the_text_it_was_made_for(editor, tmp_path):
    uri = editor.open(tmp_path / "order.grat", "fn f(mass: real[kg]) { mass }")
    await editor.diagnostics(uri)
    before = editor.hover(uri, "mass }")
    editor.replace(uri, "kg", "Hz")
    after = editor.hover(uri, "mass }")
    assert "[kg]" in (await before).contents.value
    assert "[kg]" not in (await after).contents.value


async def test_users_of_an_unsaved_module_are_kept_up_to_date(editor, tmp_path):
    (tmp_path / "lib.grat").write_text(REACH)
    user = editor.open(tmp_path / "user.grat", USER)
    assert await editor.codes(user) == []
    lib = editor.open(tmp_path / "lib.grat", REACH)
    editor.replace(lib, "real[m] { v * t }", "real[s] { t }")
    assert [each.code for each in await editor.diagnostics(user, bool)] == ["dimension-mismatch"]
    editor.close(lib)
    assert await editor.diagnostics(user, lambda found: not found) == []


@pytest.mark.slow
async def test_a_module_that_appears_and_vanishes_on_disk_is_noticed(editor, tmp_path):
    user = editor.open(tmp_path / "user.grat", USER)
    assert await editor.codes(user) == ["unknown-name"]
    (tmp_path / "lib.grat").write_text(REACH)
    assert await editor.diagnostics(user, lambda found: not found) == []
    (tmp_path / "lib.grat").unlink()
    assert [each.code for each in await editor.diagnostics(user, bool)] == ["unknown-name"]


async def test_hover_on_a_product_compares_it_with_the_dense_one(editor, tmp_path):
    uri = editor.open(tmp_path / "motors.grat", MOTORS)
    hover = await editor.hover(uri, "* b }")
    assert hover.contents.kind == types.MarkupKind.Markdown
    # Of the 8 x 8 pairs of blades 16 share e0, and of the dense 16 x 16, 64 do.
    assert "48" in hover.contents.value
    assert "192" in hover.contents.value
    assert editor.text_in(uri, hover.range) == "a * b"
    assert await editor.hover(uri, "\n/// 21") is None


async def test_inlay_hints_show_inferred_units_in_the_range(editor, tmp_path):
    text = "fn f(d: real[m], t: real[s]) -> real[m/s] {\n  let speed = d / t;\n  speed\n}\n"
    uri = editor.open(tmp_path / "hints.grat", text + REACH)
    hints = await editor.hints(uri, editor.range_of(uri, text))
    assert [(hint.position, hint.label) for hint in hints] == [
        (editor.range_of(uri, "let speed").end, ": real[m/s]")
    ]
    assert list(await editor.hints(uri, editor.range_of(uri, "{ v * t }"))) == []


@pytest.mark.parametrize("code", FOUR_CHECKS)
async def test_a_quick_fix_removes_its_diagnostic_and_adds_none(editor, tmp_path, code):
    uri = editor.open(tmp_path / "mistakes.grat", MISTAKES)
    (mistake,) = (each for each in await editor.diagnostics(uri) if each.code == code)
    actions = await editor.actions(uri, types.Range(mistake.range.start, mistake.range.start))
    assert actions
    for action in actions:
        assert action.kind == types.CodeActionKind.QuickFix
        assert list(action.diagnostics) == [mistake]
        editor.rewrite(uri, MISTAKES)
        editor.apply(action.edit)
        assert await editor.codes(uri) == [other for other in FOUR_CHECKS if other != code]


async def test_no_quick_fix_elsewhere_or_of_another_kind(editor, tmp_path):
    uri = editor.open(tmp_path / "mistakes.grat", MISTAKES)
    assert not await editor.actions(uri, editor.range_of(uri, "One mistake"))
    assert not await editor.actions(uri, editor.range_of(uri, "v * t + t"), only=["refactor"])


async def test_a_build_uses_every_unsaved_buffer(editor, tmp_path):
    folder = tmp_path / "my project"
    folder.mkdir()
    (folder / "lib.grat").write_text("fn broken(")
    (folder / "user.grat").write_text("")
    editor.open(folder / "lib.grat", REACH)
    uri = editor.open(folder / "user.grat", USER)
    report = await editor.build({"uri": uri, "name": "twice", "target": "cpu"})
    directory = Path(report.pop("directory"))
    assert directory == folder / "build" / "twice-cpu"
    assert report == json.loads((directory / "report.json").read_text())
    assert report["target"] == "cpu"
    assert report["files"]
    assert all((directory / file).stat().st_size for file in report["files"])


@pytest.mark.slow
async def test_an_untitled_document_is_checked_and_built_while_typing_goes_on(editor):
    uri = editor.open("untitled:Untitled-1", SENSOR)
    assert await editor.codes(uri) == []
    build = editor.build({"uri": uri, "name": "sensor", "target": "nine"})
    editor.replace(uri, "dot(window", "dot(widow")
    assert await editor.codes(uri) == ["unknown-name"]
    report = await build
    assert report["hops"] == 4
    assert Path(report["directory"], "report.json").is_file()


async def test_a_failed_build_says_why_and_writes_nothing(editor, tmp_path):
    uri = editor.open(tmp_path / "reach.grat", REACH.replace("v * t", "v"))
    with pytest.raises(JsonRpcException, match=r"cannot build `reach`: reach\.grat:1") as failure:
        await editor.build({"uri": uri, "name": "reach", "target": "cpu"})
    assert failure.value.code == types.LSPErrorCodes.RequestFailed
    assert [each["code"] for each in failure.value.data["diagnostics"]] == ["dimension-mismatch"]
    assert not (tmp_path / "build").exists()


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"name": "raech", "target": "cpu"}, "did you mean `reach`"),
        ({"name": "reach", "target": "abacus"}, "abacus"),
        ({"name": "reach"}, "takes one argument"),
        ({"name": 3, "target": "cpu"}, "takes one argument"),
    ],
)
async def test_a_wrong_build_request_is_refused(editor, tmp_path, arguments, complaint):
    uri = editor.open(tmp_path / "reach.grat", REACH)
    with pytest.raises(JsonRpcException, match=complaint) as failure:
        await editor.build({"uri": uri, **arguments})
    assert failure.value.code == types.ErrorCodes.InvalidParams
    assert not (tmp_path / "build").exists()


async def test_requests_about_nothing_get_empty_answers(editor, tmp_path):
    document = types.TextDocumentIdentifier((tmp_path / "absent.grat").as_uri())
    far = types.Position(999, 999)
    assert await editor.client.text_document_hover_async(types.HoverParams(document, far)) is None
    assert not await editor.hints(document.uri, types.Range(far, far))
    assert not await editor.actions(document.uri, types.Range(far, far))
