"""What can be built, run or tested: code lenses, and the requests behind the clients' menus."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from graticule_ide.entries import UnknownEntryError
from graticule_ide.runnables import Runnable, runnables
from graticule_ide.systems import witness_input
from graticule_language.diagnostics import Code
from graticule_server.features.feature import Feature
from graticule_server.orders import DEFAULT_TARGET, Command
from graticule_server.plain import Plain
from graticule_server.session import Session

ENTRIES = "graticule/entries"
TARGETS = "graticule/targets"
_DEADLOCK_TITLE = "Show the deadlock on the map"


def code_lenses(session: Session, params: types.CodeLensParams) -> Plain:
    if not session.settings.code_lenses:
        return Plain([])
    uri = params.text_document.uri
    lenses: list[dict[str, object]] = []
    for each in runnables(session.workspace.db, session.file(uri)):
        stretch = session.plain_range(each.name)
        subject = {"uri": uri, "name": each.name.declaration.name, "announce": True}
        for title, command, options in _offers(each):
            action = {"title": title, "command": command, "arguments": [subject | options]}
            lenses.append({"range": stretch, "command": action})
    return Plain(lenses)


def _offers(runnable: Runnable) -> Iterator[tuple[str, Command, dict[str, str]]]:
    if runnable.keyword == "test":
        yield "Run test", Command.TEST, {}
        return
    yield "Run", Command.RUN, {"target": "reference"} if runnable.is_spread else {}
    for chip in runnable.chips or (DEFAULT_TARGET,):
        yield f"Build for {chip}", Command.BUILD, {"target": chip}
    if runnable.keyword != "fn":
        yield "Show map", Command.MAP, {}


def map_actions(session: Session, params: types.CodeActionParams) -> Iterator[types.CodeAction]:
    """For the deadlocks that the editor shows. One that only a run found has no witness."""
    uri, workspace = params.text_document.uri, session.workspace
    file = session.file(uri)
    deadlocks = [each for each in params.context.diagnostics if each.code == Code.DEADLOCK.value]
    for each in runnables(workspace.db, file) if deadlocks else ():
        name, system = workspace.location(each.name), each.name.declaration
        own = [x for x in deadlocks if name.touches(file, *session.offsets(file, x.range))]
        if own and each.keyword == "system":
            witness = witness_input(workspace.db, system)
            subject = {"uri": uri, "name": system.name, "input": witness, "announce": True}
            command = types.Command(_DEADLOCK_TITLE, Command.MAP.value, arguments=[subject])
            kind = types.CodeActionKind.QuickFix
            yield types.CodeAction(_DEADLOCK_TITLE, kind=kind, diagnostics=own, command=command)


def entries(session: Session, params: Any) -> list[dict[str, object]]:
    from graticule_ide.examples import example_for

    db = session.workspace.db
    return [
        {
            "name": each.name.declaration.name,
            "kind": each.keyword,
            "range": session.plain_range(each.name),
            "example": None if each.keyword == "test" else example_for(db, each.name.declaration),
        }
        for each in runnables(db, _file(session, params))
    ]


def targets(session: Session, params: Any) -> list[dict[str, object]]:
    from graticule_ide.feasibility import assess_targets

    file, name = _file(session, params), getattr(params, "name", None)
    if not isinstance(name, str):
        raise JsonRpcInvalidParams(f'{TARGETS} needs the string "name"')
    try:
        return [asdict(each) for each in assess_targets(session.workspace, file, name)]
    except UnknownEntryError as error:
        raise JsonRpcInvalidParams(str(error)) from None
    except OSError as error:
        raise JsonRpcInvalidParams(f"cannot read {file}: {error.strerror}") from None


def _file(session: Session, params: Any) -> str:
    uri = getattr(getattr(params, "textDocument", None), "uri", None)
    if not isinstance(uri, str):
        raise JsonRpcInvalidParams('the request needs "textDocument", an object with a "uri"')
    return session.file(uri)


FEATURES = (
    Feature(types.TEXT_DOCUMENT_CODE_LENS, code_lenses),
    Feature(ENTRIES, entries),
    Feature(TARGETS, targets),
)
