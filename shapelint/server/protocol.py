"""The requests and notifications that the server answers."""

import logging
import sys
from pathlib import Path

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol
from pygls.protocol.json_rpc import RPCMessage

from shapelint import __version__
from shapelint.config import unknown_name
from shapelint.errors import UserError
from shapelint.registry import load_rules
from shapelint.server import actions, lenses, shapes
from shapelint.server.checks import Check
from shapelint.server.documents import Document, path_of
from shapelint.server.editor import Editor
from shapelint.server.pages import page_uri
from shapelint.server.session import Session
from shapelint.server.settings import Settings, read_settings
from shapelint.server.text import Text


class Protocol(LanguageServerProtocol):
    """Keeps to the order of a session, which pygls leaves to the server."""

    _has_begun = False

    def handle_message(self, message: RPCMessage) -> None:
        method, number = getattr(message, "method", None), getattr(message, "id", None)
        self._has_begun |= method == types.INITIALIZE
        if method in (None, types.EXIT) or (self._has_begun and not self._shutdown):
            super().handle_message(message)
        elif number is not None:  # a notification is dropped
            code, why = (
                (types.ErrorCodes.InvalidRequest, "the server has been shut down")
                if self._has_begun
                else (types.ErrorCodes.ServerNotInitialized, "`initialize` must come first")
            )
            self._send_response(number, None, types.ResponseError(code.value, why))


class Server(LanguageServer):
    session: Session
    was_shut_down = False

    def open_path(self, uri: str) -> Path | None:
        path = path_of(uri)
        return path if path in self.session.checks else None

    def check_of(self, uri: str | None) -> Check:
        """Without a name, the file that was touched last."""
        path = self.open_path(uri) if uri else next(reversed(self.session.checks), None)
        if path is None:
            raise UserError("open a Python file first")
        self.session.settle(path)
        return self.session.checks[path]


# Whole texts: pygls applies partial changes at the wrong line after a form feed.
server = Server("shapelint", __version__, types.TextDocumentSyncKind.Full, protocol_cls=Protocol)


def serve() -> int:
    output, sys.stdout = sys.stdout.buffer, sys.stderr  # a plug-in's `print` is no message
    logging.getLogger("pygls").setLevel(logging.ERROR)  # it warns of each late cancellation
    server.start_io(sys.stdin.buffer, output)
    return 0 if server.was_shut_down else 1


@server.feature(types.INITIALIZE)
def initialize(ls: Server, params: types.InitializeParams) -> None:
    editor = Editor(ls)
    try:
        settings = read_settings(params.initialization_options)
    except UserError as error:
        editor.complain(f"{error}; tracing is off")
        settings = Settings(tracing="off")
    ls.session = Session(editor, settings)


@server.feature(types.SHUTDOWN)
def shutdown(ls: Server, params: None) -> None:
    ls.was_shut_down = True
    ls.session.tracing.close()


@server.feature(types.TEXT_DOCUMENT_DID_OPEN)
def did_open(ls: Server, params: types.DidOpenTextDocumentParams) -> None:
    item = params.text_document
    path = path_of(item.uri)
    if path and (item.language_id.startswith("python") or path.suffix == ".py"):
        ls.session.edit(path, Document(item.uri, item.version, Text(item.text)))


@server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
def did_change(ls: Server, params: types.DidChangeTextDocumentParams) -> None:
    item = params.text_document
    if params.content_changes and (path := ls.open_path(item.uri)):
        text = Text(params.content_changes[-1].text)
        ls.session.edit(path, Document(item.uri, item.version, text))


@server.feature(types.TEXT_DOCUMENT_DID_SAVE)
def did_save(ls: Server, params: types.DidSaveTextDocumentParams) -> None:
    if path := ls.open_path(params.text_document.uri):
        ls.session.save(path)


@server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
def did_close(ls: Server, params: types.DidCloseTextDocumentParams) -> None:
    if path := ls.open_path(params.text_document.uri):
        ls.session.close(path)


@server.feature(types.TEXT_DOCUMENT_INLAY_HINT)
def inlay_hint(ls: Server, params: types.InlayHintParams) -> list[types.InlayHint]:
    path, session = ls.open_path(params.text_document.uri), ls.session
    if path is None:
        return []
    hints = shapes.inlay_hints(session.tracing.traces, path, params.range, session.documents)
    session.keep_listening()
    return hints


@server.feature(types.TEXT_DOCUMENT_HOVER)
def hover(ls: Server, params: types.HoverParams) -> types.Hover | None:
    path, session = ls.open_path(params.text_document.uri), ls.session
    if path is None:
        return None
    place, markdown = session.documents.place(path, params.position), session.editor.reads_markdown
    return shapes.hover(session.tracing.traces, path, place, session.documents, markdown=markdown)


@server.feature(types.TEXT_DOCUMENT_CODE_LENS)
def code_lens(ls: Server, params: types.CodeLensParams) -> list[types.CodeLens]:
    path, session = ls.open_path(params.text_document.uri), ls.session
    if path is None or not session.tracing.is_allowed:
        return []
    check = ls.check_of(params.text_document.uri)
    return lenses.lenses(session.documents.open[path], check, session.tracing.runner(check))


@server.feature(types.TEXT_DOCUMENT_CODE_ACTION)
def code_action(
    ls: Server, params: types.CodeActionParams
) -> list[types.CodeAction | types.Command]:
    path, session = ls.open_path(params.text_document.uri), ls.session
    only = params.context.only
    if path is None or (only and types.CodeActionKind.QuickFix not in only):
        return []
    check = ls.check_of(params.text_document.uri)
    first, last = params.range.start.line + 1, params.range.end.line + 1
    fixes = [
        action
        for finding in session.findings(path)
        if finding.primary.span.line <= last and first <= finding.primary.span.end_line
        for action in actions.actions(finding, session.diagnostic(finding), session.documents)
    ]
    offered: list[types.CodeAction | types.Command] = [*fixes]
    if not session.editor.can("text_document.code_action.code_action_literal_support"):
        offered = [*actions.as_commands(fixes, can_edit=session.editor.can("workspace.apply_edit"))]
    # For editors without lenses. Never by kind: a project's settings can run a kind on save.
    has_lenses = session.editor.can("text_document.code_lens")
    if session.tracing.is_allowed and not only and not has_lenses:
        document, runner = session.documents.open[path], session.tracing.runner(check)
        offered += [command for _, command in lenses.commands(document, check, runner)]
    return offered


@server.command(lenses.TRACE)
def trace(ls: Server, *arguments: str) -> None:
    uri, name, *_ = (*arguments, "", "")
    with ls.session.editor.complaining():
        ls.session.tracing.request(ls.check_of(uri), name)


@server.command(lenses.STOP)
def stop_tracing(ls: Server, *arguments: str) -> None:
    with ls.session.editor.complaining():
        ls.session.tracing.stop(ls.check_of(next(iter(arguments), "")))


@server.command(actions.APPLY_EDIT)
def apply_edit(ls: Server, edit: types.WorkspaceEdit) -> None:
    ls.workspace_apply_edit(types.ApplyWorkspaceEditParams(edit))


@server.command(actions.EXPLAIN)
def explain(ls: Server, *arguments: str) -> None:
    name = next(iter(arguments), "")
    with ls.session.editor.complaining():
        if name not in load_rules():
            raise unknown_name("rule", name, load_rules())
        uri = page_uri(name)
        if not (uri and ls.session.editor.can("window.show_document.support")):
            raise UserError(f"cannot open the page here; run `shapelint explain {name}`")
        ls.window_show_document(types.ShowDocumentParams(uri, take_focus=True))
