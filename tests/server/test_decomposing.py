"""Splitting and fusing as code actions, through real standard input and output."""

import pytest
import pytest_asyncio
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pytest_lsp import client_capabilities

from tests.cli.test_decompose import BIG
from tests.server.editor import editing

pytestmark = pytest.mark.asyncio(loop_scope="module")

CROWDED = """chip one { topology = grid(1, 1); }
kernel more(in x: int, out y: int) { loop { send(y, recv(x) + 1); } }
system top(in x: int, out y: int) on one { chan c: int; node a = more(x, c); node b = more(c, y); }
"""
GROUPED = CROWDED.replace("(1, 1)", "(2, 2)").replace("(c, y);", "(c, y); colocate a, b in tile;")
UNABLE = BIG.replace("on small", "on mixed").replace("; 11]", "; 2]")
UNABLE = UNABLE.replace("sum(b)", "floor(sin(real(b[0]) / 3))")


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def editor(tmp_path_factory):
    capabilities = client_capabilities("neovim")
    support = types.ClientCodeActionResolveOptions(["edit"])
    capabilities.text_document.code_action.resolve_support = support
    async with editing(tmp_path_factory.mktemp("root"), capabilities=capabilities) as editor:
        yield editor


async def offered(editor, uri, position, title, shown=()):
    here, context = types.Range(position, position), types.CodeActionContext(list(shown))
    params = types.CodeActionParams(types.TextDocumentIdentifier(uri), here, context)
    actions = await editor.client.text_document_code_action_async(params)
    (action,) = (each for each in actions if each.title.startswith(title))
    assert action.edit is None
    return action


@pytest.mark.parametrize(
    ("text", "code", "title"),
    [
        (BIG.replace("\n", "\r\n"), "resource-exceeded", "Split `big` to fit `small`"),
        (UNABLE, "capability-missing", "Split `big` to fit `mixed`"),
        (CROWDED, "resource-exceeded", "Fuse neighbouring kernels to fit `one`"),
        (GROUPED, "colocation-infeasible", "Fuse neighbouring kernels to fit `one`"),
    ],
    ids=["memory", "operations", "slots", "group"],
)
async def test_the_fix_removes_its_diagnostic(editor, tmp_path, text, code, title):
    uri = editor.open(tmp_path / "main.grat", text)
    (mistake,) = await editor.diagnostics(uri, until=bool)
    action = await offered(editor, uri, mistake.range.start, title, [mistake])
    assert (mistake.code, action.kind, [*action.diagnostics]) == (code, "quickfix", [mistake])
    editor.apply((await editor.client.code_action_resolve_async(action)).edit)
    assert await editor.codes(uri) == []


@pytest.mark.slow
async def test_refactorings_are_on_names_alone(editor, tmp_path):
    uri = editor.open(tmp_path / "main.grat", BIG + "fn f(a: real) -> real { sin(1 / a) }\n")
    assert not await editor.actions(uri, editor.range_of(uri, "loop"))
    for name, title in (("big(in", "Split `big`"), ("f(a:", "Turn `f` into kernels for `mixed`")):
        action = await offered(editor, uri, editor.range_of(uri, name).start, title)
        editor.apply((await editor.client.code_action_resolve_async(action)).edit)
    assert "system f_stream(" in editor.texts[uri]
    assert await editor.codes(uri) == []


async def test_a_split_that_proves_impossible_says_why(editor, tmp_path):
    text = BIG.replace("b[0] = sum(a);", "while a[0] > b[0] at most 3 { b[0] = 1; }")
    uri = editor.open(tmp_path / "main.grat", text)
    action = await offered(editor, uri, editor.range_of(uri, "big(in").start, "Split")
    with pytest.raises(JsonRpcException, match="`while` follow data"):
        await editor.client.code_action_resolve_async(action)


@pytest.mark.slow
async def test_an_editor_that_cannot_resolve_gets_the_edit_when_its_user_asks(tmp_path):
    capabilities = client_capabilities("neovim")
    capabilities.text_document.code_action.resolve_support = None
    async with editing(tmp_path, capabilities=capabilities) as editor:
        uri = editor.open(tmp_path / "main.grat", BIG)
        name = editor.range_of(uri, "big")
        assert not await editor.actions(uri, name)
        context = types.CodeActionContext([], trigger_kind=types.CodeActionTriggerKind.Invoked)
        params = types.CodeActionParams(types.TextDocumentIdentifier(uri), name, context)
        (action,) = await editor.client.text_document_code_action_async(params)
        editor.apply(action.edit)
        assert await editor.codes(uri) == []
