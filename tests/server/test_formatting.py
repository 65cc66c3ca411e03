import pytest
from lsprotocol import types

from tests.server.editor import editing

OPTIONS = types.FormattingOptions(tab_size=2, insert_spaces=False)
GIVEN = 'mesh m{file="😀é";scale=1[mm];}\r\nfn  broken( {\r\nfn f(x){\r\nlet y=x;\r\ny+1\r\n}'
EXPECTED = (
    'mesh m { file = "😀é"; scale = 1[mm]; }\r\nfn  broken( {\r\n'
    "fn f(x) {\r\n    let y = x;\r\n    y + 1\r\n}\r\n"
)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
async def test_a_range_and_then_the_whole_document(tmp_path, encoding):
    async with editing(tmp_path, encoding) as editor:
        assert editor.capabilities.document_formatting_provider
        assert editor.capabilities.document_range_formatting_provider
        uri = editor.open(tmp_path / "main.grat", GIVEN)
        document = types.TextDocumentIdentifier(uri)

        line = editor.range_of(uri, "let y=x;\r\n")
        params = types.DocumentRangeFormattingParams(document, line, OPTIONS)
        edits = await editor.client.text_document_range_formatting_async(params)
        editor.apply(types.WorkspaceEdit({uri: edits}))
        assert editor.texts[uri] == GIVEN.replace("let y=x;", "    let y = x;")

        params = types.DocumentFormattingParams(document, OPTIONS)
        edits = await editor.client.text_document_formatting_async(params)
        assert all(edit.new_text.isspace() for edit in edits)
        editor.apply(types.WorkspaceEdit({uri: edits}))
        assert editor.texts[uri] == EXPECTED
        assert not await editor.client.text_document_formatting_async(params)
