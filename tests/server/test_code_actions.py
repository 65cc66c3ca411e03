"""Code actions, hovers and inlay hints, through real standard input and output."""

import pytest
from lsprotocol import types
from pytest_lsp import client_capabilities

from tests.ide import test_fixes
from tests.ide.test_fixes import G3, sides
from tests.server.editor import editing

pytestmark = pytest.mark.asyncio(loop_scope="module")

KINDS = {
    "unit": test_fixes.UNITS[2],
    "type": test_fixes.TYPES[0],
    "missing type": test_fixes.TYPES[10],
    "grade": test_fixes.GRADES[0],
    "narrow": test_fixes.GRADES[7],
    "normalize": test_fixes.GRADES[10],
    "power": test_fixes.POWERS[0],
    "spelling": test_fixes.SPELLINGS[7],
    "first use": test_fixes.USES[0],
    "another use": test_fixes.USES[3],
    "depth": test_fixes.SYSTEMS[0],
    "relax": test_fixes.SYSTEMS[-3],
    "split": test_fixes.SYSTEMS[-2],
    "remove": test_fixes.SYSTEMS[-1],
}
PRODUCTS = G3 + "fn f(a: V[m], b: V) -> real[m^2] {\n  let w = a ^ b;\n  (w * b) | a\n}\n"


def awkward(text):
    """With CRLF, and a letter of two UTF-16 units before whatever is edited in a function."""
    return text.replace("fn f(", "fn 𝒇(").replace("// c", "// 🙂").replace("\n", "\r\n")


@pytest.mark.parametrize("kind", KINDS)
async def test_each_kind_of_fix_removes_its_diagnostic(editor, tmp_path, kind):
    title, marked = KINDS[kind]
    before, after = (awkward(side + "\n") for side in sides(marked))
    uri = editor.open(tmp_path / "main.grat", before)
    mistake = (await editor.diagnostics(uri))[0]
    actions = await editor.actions(uri, types.Range(mistake.range.start, mistake.range.start))
    action = next(each for each in actions if each.title.startswith(title))
    assert (action.kind, list(action.diagnostics)) == (types.CodeActionKind.QuickFix, [mistake])
    editor.apply(action.edit)
    assert editor.texts[uri] == after
    assert await editor.codes(uri) == []


async def test_a_module_that_is_only_on_disk_can_be_added(editor, tmp_path):
    (tmp_path / "screen.grat").write_text("unit pixel;\n")
    uri = editor.open(tmp_path / "main.grat", "const W = 640[pixel];\n")
    (action,) = await editor.actions(uri, editor.range_of(uri, "pixel"))
    editor.apply(action.edit)
    assert editor.texts[uri].startswith("use screen;\n")
    assert await editor.codes(uri) == []


async def test_inserting_a_type_is_a_refactoring(editor, tmp_path):
    uri = editor.open(tmp_path / "main.grat", PRODUCTS)
    name = types.Range(*[editor.range_of(uri, "w = a").start] * 2)
    assert not await editor.actions(uri, name, only=["quickfix"])
    (action,) = await editor.actions(uri, name, only=["refactor"])
    editor.apply(action.edit)
    assert "let w: G<2>[m] = a ^ b;" in editor.texts[uri]
    assert await editor.codes(uri) == []


async def test_hints_carry_edits(editor, tmp_path):
    uri = editor.open(tmp_path / "main.grat", PRODUCTS)
    hints = await editor.hints(uri, editor.range_of(uri, PRODUCTS))
    assert [each.label for each in hints] == [": G<2>[m]", "grade 1", "grade 0"]
    editor.apply(types.WorkspaceEdit({uri: hints[0].text_edits}))
    assert "let w: G<2>[m] = a ^ b;" in editor.texts[uri]


async def test_a_plain_client_with_unit_hints_off(tmp_path):
    capabilities = client_capabilities("neovim")
    capabilities.text_document.hover.content_format = [types.MarkupKind.PlainText]
    options = {"inlayHints": {"units": False}}
    async with editing(tmp_path, capabilities=capabilities, options=options) as editor:
        editor.settings = options
        uri = editor.open(tmp_path / "main.grat", PRODUCTS)
        hints = await editor.hints(uri, editor.range_of(uri, PRODUCTS))
        assert [each.label for each in hints] == ["grade 2", "grade 1", "grade 0"]
        contents = (await editor.hover(uri, "w = a")).contents
        assert contents.kind == types.MarkupKind.PlainText
        assert contents.value.startswith("let w: G<2>[m]\n\n")
