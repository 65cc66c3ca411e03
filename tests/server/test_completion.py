"""Completion and signature help, through the real server."""

import pytest
from lsprotocol import types

from tests.server.editor import editing

SOURCE = (
    "/// A *plain* 😀 speed.\r\n"
    "fn speed(𝑑: real[m], t: real[s]) -> real[m/s] { 𝑑 / t }\r\n"
    "\f\r\n"
    "fn f(𝑥é: real[m], t: real[s]) -> real[m/s] { let µ = 𝑥é; spexx }\r\n"
)
RICH = types.ClientCapabilities(
    text_document=types.TextDocumentClientCapabilities(
        completion=types.CompletionClientCapabilities(
            completion_item=types.ClientCompletionItemOptions(
                snippet_support=True,
                insert_replace_support=True,
                documentation_format=[types.MarkupKind.Markdown],
            )
        ),
        signature_help=types.SignatureHelpClientCapabilities(
            signature_information=types.ClientSignatureInformationOptions(
                parameter_information=types.ClientSignatureParameterInformationOptions(True)
            )
        ),
    )
)


async def offered(editor, uri, before, context=None):
    """The items at the end of the text `before`, by label."""
    document, position = types.TextDocumentIdentifier(uri), editor.range_of(uri, before).end
    params = types.CompletionParams(document, position, context)
    found = await editor.client.text_document_completion_async(params)
    return {item.label: item for item in found.items}


async def signature(editor, uri, before):
    document, position = types.TextDocumentIdentifier(uri), editor.range_of(uri, before).end
    params = types.SignatureHelpParams(document, position)
    return await editor.client.text_document_signature_help_async(params)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
async def test_an_editor_that_takes_everything(tmp_path, encoding):
    async with editing(tmp_path, encoding, RICH) as editor:
        uri = editor.open(tmp_path / "main.grat", SOURCE)
        speed = (await offered(editor, uri, "; spe"))["speed"]
        assert editor.text_in(uri, speed.text_edit.insert) == "spe"
        assert editor.text_in(uri, speed.text_edit.replace) == "spexx"
        assert speed.text_edit.new_text == "speed(${1:𝑑}, ${2:t})$0"
        assert speed.insert_text_format == types.InsertTextFormat.Snippet
        assert speed.documentation.value == r"A \*plain\* 😀 speed."
        kinds = {item.kind for item in (await offered(editor, uri, "𝑥é; ")).values()}
        assert types.CompletionItemKind.Snippet in kinds

        editor.replace(uri, "spexx }", "speed(𝑥é, ")
        found = await signature(editor, uri, "speed(𝑥é, ")
        (shown,) = found.signatures
        start, end = shown.parameters[found.active_parameter].label
        assert shown.label.encode("utf-16-le")[2 * start : 2 * end] == "t: real[s]".encode(
            "utf-16-le"
        )


async def test_an_editor_that_takes_only_plain_text(tmp_path):
    async with editing(tmp_path, capabilities=types.ClientCapabilities()) as editor:
        uri = editor.open(tmp_path / "main.grat", SOURCE)
        items = await offered(editor, uri, "𝑥é; ")
        assert {"µ", "speed", "sqrt", "let"} <= set(items)
        assert not any("$" in item.text_edit.new_text for item in items.values())
        assert items["speed"].documentation == "A *plain* 😀 speed."
        assert min(items.values(), key=lambda item: item.sort_text).label == "µ"

        editor.replace(uri, "spexx", "speed(")
        (shown,) = (await signature(editor, uri, "; speed(")).signatures
        assert [each.label for each in shown.parameters] == ["𝑑: real[m]", "t: real[s]"]
        assert await signature(editor, uri, "let") is None


async def test_taking_a_name_from_std_leaves_a_clean_file(tmp_path):
    async with editing(tmp_path) as editor:
        uri = editor.open(tmp_path / "main.grat", "fn f(m: Quatern, xs: [int; 2]) { xs[0] }\n")
        (item,) = (await offered(editor, uri, "Quatern")).values()
        edits = [types.TextEdit(item.text_edit.range, item.label), *item.additional_text_edits]
        editor.apply(types.WorkspaceEdit({uri: edits}))
        assert await editor.codes(uri) == []

        assert "[" in editor.capabilities.completion_provider.trigger_characters
        typed = types.CompletionContext(types.CompletionTriggerKind.TriggerCharacter, "[")
        assert await offered(editor, uri, "{ xs[", typed) == {}
