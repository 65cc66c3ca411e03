"""Diagnostics for editors that ask for them. From their first request, nothing is sent unasked."""

from hashlib import sha256

from lsprotocol import types

from graticule_server.features.feature import Feature
from graticule_server.session import Session


def of_document(
    session: Session, params: types.DocumentDiagnosticParams
) -> types.DocumentDiagnosticReport:
    session.pulls_documents |= bool(session.supports("text_document.diagnostic"))
    items, result_id = _report(session, session.file(params.text_document.uri))
    if result_id == params.previous_result_id:
        return types.RelatedUnchangedDocumentDiagnosticReport(result_id)
    return types.RelatedFullDocumentDiagnosticReport(items, result_id=result_id)


def of_workspace(
    session: Session, params: types.WorkspaceDiagnosticParams
) -> types.WorkspaceDiagnosticReport:
    session.pulls_workspace |= bool(session.supports("text_document.diagnostic"))
    previous = {session.file(each.uri): each.value for each in params.previous_result_ids}
    checked = dict.fromkeys((*session.documents, *session.closed_files()))
    reports: list[types.WorkspaceDocumentDiagnosticReport] = []
    for file in dict.fromkeys((*checked, *previous)):
        session.workspace.db.checkpoint()
        items, result_id = _report(session, file) if file in checked else ([], "gone")
        document = session.documents.get(file)
        uri, version = session.uri(file), document.version if document else None
        if result_id == previous.get(file):
            reports.append(
                types.WorkspaceUnchangedDocumentDiagnosticReport(
                    uri=uri, result_id=result_id, version=version
                )
            )
        else:
            reports.append(
                types.WorkspaceFullDocumentDiagnosticReport(
                    uri=uri, items=items, version=version, result_id=result_id
                )
            )
    return types.WorkspaceDiagnosticReport(reports)


def _report(session: Session, file: str) -> tuple[list[types.Diagnostic], str]:
    items = [session.diagnostic(each) for each in session.diagnostics(file)]
    return items, sha256(ascii(items).encode()).hexdigest()[:16]


FEATURES = (
    Feature(
        types.TEXT_DOCUMENT_DIAGNOSTIC,
        of_document,
        types.DiagnosticOptions(
            inter_file_dependencies=True, workspace_diagnostics=True, identifier="graticule"
        ),
    ),
    Feature(types.WORKSPACE_DIAGNOSTIC, of_workspace),
)
