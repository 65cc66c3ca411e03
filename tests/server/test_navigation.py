"""Navigation and structure through the real server, with columns counted by the test's editor."""

import random

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pytest_lsp import client_capabilities

from tests.server.editor import editing

LIBRARY = "/// 😀\nstruct Body { mass: real[kg] }\nfn weigh(b: Body) { b.mass }\n"
MAIN = (
    "use lib;\r\n"
    "// 😀 \f\u2028 note\r\n"
    'mesh 𝔪 { file = "😀"; } const é = 2;\f fn 𝑓(𝑥: Body) -> real[kg] {\r\n'
    "    var total = weigh(𝑥) * é; // 😀\r\n"
    "    total = total + 𝑥.mass;\r\n"
    "    total\r\n"
    "}\r\n"
)


def bare_client():
    return types.ClientCapabilities()


def rich_client():
    capabilities = client_capabilities("visual-studio-code")
    capabilities.text_document.semantic_tokens.augments_syntax_tokens = True
    capabilities.experimental = {"graticuleTokenTypes": True}
    return capabilities


async def ask(editor, method, uri, at=None, **more):
    cursor = {"position": editor.range_of(uri, at).start} if at else {}
    params = types.METHOD_TO_TYPES[method][2](
        text_document=types.TextDocumentIdentifier(uri), **cursor, **more
    )
    return await editor.client.protocol.send_request_async(method, params)


def decoded(editor, uri, data):
    legend = editor.capabilities.semantic_tokens_provider.legend
    tokens, line, column = [], 0, 0
    for index in range(0, len(data), 5):
        down, across, length, kind, bits = data[index : index + 5]
        line, column = line + down, across if down else column + across
        stretch = types.Range(types.Position(line, column), types.Position(line, column + length))
        traits = [name for bit, name in enumerate(legend.token_modifiers) if bits >> bit & 1]
        tokens.append((editor.text_in(uri, stretch), legend.token_types[kind], *traits))
    return tokens


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
async def test_ranges_are_exact(tmp_path, encoding):
    (tmp_path / "lib.grat").write_text(LIBRARY, encoding="utf-8")
    async with editing(tmp_path, encoding, rich_client()) as editor:
        uri, library = editor.open(tmp_path / "main.grat", MAIN), (tmp_path / "lib.grat").as_uri()
        editor.texts[library] = LIBRARY

        (link,) = await ask(editor, types.TEXT_DOCUMENT_DEFINITION, uri, "mass")
        assert editor.text_in(uri, link.origin_selection_range) == "mass"
        assert editor.text_in(link.target_uri, link.target_range) == "mass: real[kg]"
        (link,) = await ask(editor, types.TEXT_DOCUMENT_TYPE_DEFINITION, uri, "𝑥.mass")
        assert editor.text_in(library, link.target_selection_range) == "Body"

        context = types.ReferenceContext(include_declaration=False)
        found = await ask(editor, types.TEXT_DOCUMENT_REFERENCES, uri, "mass", context=context)
        assert [(e.uri, editor.text_in(e.uri, e.range)) for e in found] == [
            (library, "mass"),
            (uri, "mass"),
        ]
        found = await ask(editor, types.TEXT_DOCUMENT_DOCUMENT_HIGHLIGHT, uri, "total")
        kinds = types.DocumentHighlightKind
        assert [each.kind for each in found] == [kinds.Write, kinds.Write, kinds.Read, kinds.Read]
        assert {editor.text_in(uri, each.range) for each in found} == {"total"}

        found = await ask(editor, types.TEXT_DOCUMENT_DOCUMENT_SYMBOL, uri)
        assert [editor.text_in(uri, each.selection_range) for each in found] == ["𝔪", "é", "𝑓"]
        assert editor.text_in(uri, found[0].children[0].range) == 'file = "😀";'
        (fold,) = await ask(editor, types.TEXT_DOCUMENT_FOLDING_RANGE, uri)
        assert (fold.start_line, fold.end_line) == (2, 6)
        positions = [editor.range_of(uri, "é;").start]
        (grown,) = await ask(editor, types.TEXT_DOCUMENT_SELECTION_RANGE, uri, positions=positions)
        assert editor.text_in(uri, grown.parent.range) == "weigh(𝑥) * é"

        (item,) = await ask(editor, types.TEXT_DOCUMENT_PREPARE_CALL_HIERARCHY, uri, "weigh")
        params = types.CallHierarchyIncomingCallsParams(item)
        (call,) = await editor.client.call_hierarchy_incoming_calls_async(params)
        assert (call.from_.name, editor.text_in(uri, *call.from_ranges)) == ("𝑓", "weigh")
        params = types.CallHierarchyOutgoingCallsParams(call.from_)
        (call,) = await editor.client.call_hierarchy_outgoing_calls_async(params)
        assert call.to == item
        (match,) = await editor.client.workspace_symbol_async(types.WorkspaceSymbolParams("wgh"))
        assert editor.text_in(match.location.uri, match.location.range) == "weigh"

        tokens = await ask(editor, types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, uri)
        assert decoded(editor, uri, tokens.data)[1:14] == [
            ("𝔪", "chip", "declaration"),
            ("file", "property", "defaultLibrary"),
            ("é", "variable", "declaration", "readonly"),
            ("𝑓", "function", "declaration"),
            ("𝑥", "parameter", "declaration"),
            ("Body", "struct"),
            ("real", "type", "defaultLibrary"),
            ("kg", "unit", "defaultLibrary"),
            ("total", "variable", "declaration", "mutable"),
            ("weigh", "function"),
            ("𝑥", "parameter"),
            ("é", "variable", "readonly"),
            ("total", "variable", "modification", "mutable"),
        ]

        prepared = await ask(editor, types.TEXT_DOCUMENT_PREPARE_RENAME, uri, "𝑥.mass")
        assert editor.text_in(uri, prepared.range) == prepared.placeholder == "𝑥"
        with pytest.raises(JsonRpcException, match="`total` is already the variable"):
            await ask(editor, types.TEXT_DOCUMENT_RENAME, uri, "𝑥", new_name="total")
        edit = await ask(editor, types.TEXT_DOCUMENT_RENAME, uri, "lib", new_name="bodies")
        assert edit.document_changes[-1].new_uri == (tmp_path / "bodies.grat").as_uri()
        editor.apply(await ask(editor, types.TEXT_DOCUMENT_RENAME, uri, "𝑥", new_name="body"))
        assert editor.texts[uri] == MAIN.replace("𝑥", "body")


async def test_a_client_without_options_gets_the_plain_forms(tmp_path):
    async with editing(tmp_path, capabilities=bare_client()) as editor:
        editor.open(tmp_path / "lib.grat", LIBRARY)
        text = '// a\nuse lib;\n/// b\nmesh m { file = "//"; } // c\nconst unit = 2[m]; // d'
        uri = editor.open(tmp_path / "main.grat", text)
        found = await ask(editor, types.TEXT_DOCUMENT_DOCUMENT_SYMBOL, uri)
        assert [(e.name, e.container_name) for e in found] == [
            ("m", None),
            ("file", "m"),
            ("unit", None),
        ]
        (location,) = await ask(editor, types.TEXT_DOCUMENT_DEFINITION, uri, "lib")
        assert location.uri == (tmp_path / "lib.grat").as_uri()
        with pytest.raises(JsonRpcException, match="this editor cannot rename"):
            await ask(editor, types.TEXT_DOCUMENT_RENAME, uri, "lib", new_name="other")

        tokens = await ask(editor, types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, uri)
        everything = decoded(editor, uri, tokens.data)
        assert [token[:2] for token in everything] == [
            *(("// a", "comment"), ("use", "keyword"), ("lib", "namespace"), ("/// b", "comment")),
            *(("mesh", "keyword"), ("m", "type"), ("file", "property"), ('"//"', "string")),
            *(("// c", "comment"), ("const", "keyword"), ("unit", "variable"), ("2", "number")),
            *(("m", "type"), ("// d", "comment")),
        ]
        stretch = editor.range_of(uri, '"//"; } // c\nconst')
        tokens = await ask(editor, types.TEXT_DOCUMENT_SEMANTIC_TOKENS_RANGE, uri, range=stretch)
        assert decoded(editor, uri, tokens.data) == everything[7:10]


@pytest.mark.parametrize("client", [rich_client, bare_client])
async def test_deltas_add_up_to_the_tokens_of_the_whole_range(tmp_path, client):
    rng = random.Random(4)
    async with editing(tmp_path, capabilities=client()) as editor:
        uri = editor.open(tmp_path / "main.grat", (LIBRARY + MAIN).replace("\r", "") * 2)
        answer = await ask(editor, types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, uri)
        data = list(answer.data)
        for _ in range(30):
            at = rng.randrange(len(editor.texts[uri]) - 20)
            typed = rng.choice(["", "\n", " x", "😀", "// ", "const K = 1;"])
            editor.splice(uri, [(at, at + rng.choice([0, 0, 1, 20]), typed)])
            method = types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL_DELTA
            answer = await ask(editor, method, uri, previous_result_id=answer.result_id)
            for edit in answer.edits:
                data[edit.start : edit.start + edit.delete_count] = edit.data
            stretch = editor.range_of(uri, editor.texts[uri])
            whole = await ask(editor, types.TEXT_DOCUMENT_SEMANTIC_TOKENS_RANGE, uri, range=stretch)
            assert data == list(whole.data)
        answer = await ask(editor, method, uri, previous_result_id="forgotten")
        assert list(answer.data) == data
