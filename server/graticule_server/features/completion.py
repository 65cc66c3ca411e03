"""Completion and signature help."""

from lsprotocol import types

from graticule_ide import markdown
from graticule_ide.completion import TRIGGERS, Item, Kind, complete
from graticule_ide.half_typed.signature_help import signature_help as signature_at
from graticule_server.features.feature import Feature
from graticule_server.plain import Json, plain_range
from graticule_server.session import Session

_ITEM = "text_document.completion.completion_item"
_SIGNATURE = "text_document.signature_help.signature_information"
_KINDS = {
    Kind.VARIABLE: types.CompletionItemKind.Variable,
    Kind.CONSTANT: types.CompletionItemKind.Constant,
    Kind.FUNCTION: types.CompletionItemKind.Function,
    Kind.KERNEL: types.CompletionItemKind.Constructor,
    Kind.TYPE: types.CompletionItemKind.Class,
    Kind.STRUCT: types.CompletionItemKind.Struct,
    Kind.TYPE_PARAMETER: types.CompletionItemKind.TypeParameter,
    Kind.FIELD: types.CompletionItemKind.Field,
    Kind.BLADE: types.CompletionItemKind.Constant,
    Kind.UNIT: types.CompletionItemKind.Unit,
    Kind.PORT: types.CompletionItemKind.Interface,
    Kind.NODE: types.CompletionItemKind.Variable,
    Kind.CHIP: types.CompletionItemKind.Value,
    Kind.SETTING: types.CompletionItemKind.Property,
    Kind.WORD: types.CompletionItemKind.EnumMember,
    Kind.MODULE: types.CompletionItemKind.Module,
    Kind.FOLDER: types.CompletionItemKind.Folder,
    Kind.KEYWORD: types.CompletionItemKind.Keyword,
    Kind.SNIPPET: types.CompletionItemKind.Snippet,
}


def completion(session: Session, params: types.CompletionParams) -> Json:
    """Written as JSON, since lsprotocol takes longer to convert a list than it takes to find."""
    file = session.file(params.text_document.uri)
    offset = session.offset(file, params.position)
    trigger = params.context.trigger_character if params.context else None
    found = complete(session.workspace, file, offset, trigger if trigger in TRIGGERS else None)
    writer = _Writer(session, file, found.start, offset, found.end)
    offered = (each for each in found.items if writer.snippets or each.kind is not Kind.SNIPPET)
    items = [writer.item(each, position) for position, each in enumerate(offered)]
    return {"isIncomplete": found.is_partial, "items": items}


class _Writer:
    def __init__(self, session: Session, file: str, start: int, cursor: int, end: int) -> None:
        self._lines, self._encoding = session.workspace.lines(file), session.encoding
        self.snippets = session.supports(f"{_ITEM}.snippet_support")
        self._label_details = session.supports(f"{_ITEM}.label_details_support")
        self._markdown = _takes_markdown(session, _ITEM)
        self._where: Json = {"range": self._range(start, end)}
        if end > cursor and session.supports(f"{_ITEM}.insert_replace_support"):
            self._where = {"insert": self._range(start, cursor), "replace": self._range(start, end)}

    def item(self, item: Item, position: int) -> Json:
        snippet = item.snippet if self.snippets else None
        written: Json = {
            "label": item.label,
            "kind": _KINDS[item.kind].value,
            "sortText": f"{position:04}",
            "filterText": item.keys or item.label,
            "textEdit": {**self._where, "newText": snippet or item.text or item.label},
        }
        if snippet:
            written["insertTextFormat"] = types.InsertTextFormat.Snippet.value
        if item.detail:
            written["detail"] = item.detail
        if item.documentation and self._markdown:
            value = markdown.plain(item.documentation)
            written["documentation"] = {"kind": types.MarkupKind.Markdown.value, "value": value}
        elif item.documentation:
            written["documentation"] = item.documentation
        if item.use:
            where = self._range(item.use.offset, item.use.offset)
            written["additionalTextEdits"] = [{"range": where, "newText": item.use.text}]
        if self._label_details and item.detail and item.kind is not Kind.KEYWORD:
            written["labelDetails"] = {"description": item.detail}
        return written

    def _range(self, start: int, end: int) -> Json:
        return plain_range(self._lines, start, end, self._encoding)


def signature_help(
    session: Session, params: types.SignatureHelpParams
) -> types.SignatureHelp | None:
    file = session.file(params.text_document.uri)
    found = signature_at(session.workspace.db, file, session.offset(file, params.position))
    if found is None:
        return None
    label = found.label
    has_offsets = session.supports(f"{_SIGNATURE}.parameter_information.label_offset_support")
    parameters = [
        types.ParameterInformation(
            (_units(label[:start]), _units(label[:end])) if has_offsets else label[start:end]
        )
        for start, end in found.parameters
    ]
    documentation: types.MarkupContent | str | None = found.documentation or None
    if found.documentation and _takes_markdown(session, _SIGNATURE):
        value = markdown.plain(found.documentation)
        documentation = types.MarkupContent(types.MarkupKind.Markdown, value)
    # With none given, an editor would mark the first.
    active = len(parameters) if found.active is None else found.active
    signature = types.SignatureInformation(label, documentation, parameters, active)
    return types.SignatureHelp([signature], active_signature=0, active_parameter=active)


def _takes_markdown(session: Session, capability: str) -> bool:
    formats = session.supports(f"{capability}.documentation_format") or ()
    return types.MarkupKind.Markdown in formats


def _units(text: str) -> int:
    """Offsets into a label count UTF-16, whatever was agreed for positions."""
    return len(text.encode("utf-16-le", errors="surrogatepass")) // 2


FEATURES = (
    Feature(
        types.TEXT_DOCUMENT_COMPLETION,
        completion,
        types.CompletionOptions(trigger_characters=TRIGGERS),
    ),
    Feature(
        types.TEXT_DOCUMENT_SIGNATURE_HELP,
        signature_help,
        types.SignatureHelpOptions(trigger_characters=["(", ","], retrigger_characters=[")", "="]),
    ),
)
