"""Where the server departs from pygls's handling of messages."""

import json
import logging
from concurrent.futures import Future
from functools import partial
from typing import Any

from lsprotocol import types
from pygls.exceptions import (
    JsonRpcException,
    JsonRpcInvalidParams,
    JsonRpcInvalidRequest,
    JsonRpcParseError,
)
from pygls.protocol import JsonRPCNotification, JsonRPCRequestMessage, LanguageServerProtocol

from graticule_server.decoding import drop_misfits, place_of
from graticule_server.plain import Plain

_log = logging.getLogger(__name__)

_FAILED = types.LSPErrorCodes.RequestFailed.value
# Clients write "nothing" in several ways, of which lsprotocol takes one.
_EMPTY_PARAMETERS: dict[str, object] = {
    types.INITIALIZED: {},
    types.SHUTDOWN: None,
    types.EXIT: None,
}
# pygls's documents break lines at form feeds and split their text anew for every position, and
# its commands run on when the request is cancelled.
_REPLACED = (
    types.TEXT_DOCUMENT_DID_OPEN,
    types.TEXT_DOCUMENT_DID_CHANGE,
    types.TEXT_DOCUMENT_DID_CLOSE,
    types.WORKSPACE_EXECUTE_COMMAND,
)


class Protocol(LanguageServerProtocol):
    """It also answers the requests that pygls would drop, leaving the editor waiting."""

    def _register_builtin_features(self) -> None:
        super()._register_builtin_features()  # type: ignore[no-untyped-call]
        for method in _REPLACED:
            del self.fm.builtin_features[method]

    def receive(self, body: bytes) -> None:
        try:
            data = json.loads(body)
        except (ValueError, RecursionError) as error:
            self._refuse(None, JsonRpcParseError(f"the message is not JSON: {error}"))
            return
        if not (isinstance(data, dict) and data.get("jsonrpc") == self.VERSION):
            message_id = data.get("id") if isinstance(data, dict) else None
            self._refuse(message_id, JsonRpcInvalidRequest("this is no JSON-RPC 2.0 message"))
        elif "method" in data:
            self._receive_call(data)
        else:
            self._receive_answer(data)

    def _receive_answer(self, data: dict[str, Any]) -> None:
        """Only settings are read from one, and as plain JSON."""
        error = types.ResponseError(_FAILED, str(data["error"])) if data.get("error") else None
        self._handle_response(data.get("id", ""), data.get("result"), error)

    def _receive_call(self, data: dict[str, Any]) -> None:
        method = str(data["method"])
        if refusal := self._out_of_turn(method):
            if "id" in data:
                self._refuse(data["id"], refusal)
            return
        try:
            message = self._structured(method, data)
        except Exception as error:
            reason = f"{method} has a missing or wrong value at `{place_of(error) or 'params'}`"
            _log.warning("%s", reason)
            if "id" in data:
                self._refuse(data["id"], JsonRpcInvalidParams(reason))
        else:
            self.handle_message(message)

    def _structured(self, method: str, data: dict[str, Any]) -> Any:
        params = data.get("params")
        if method == types.INITIALIZE and isinstance(params, dict):
            params["capabilities"] = params.get("capabilities") or {}
            convert = partial(self._converter.structure, cl=types.ClientCapabilities)
            drop_misfits(params["capabilities"], convert)
        data["params"] = _EMPTY_PARAMETERS.get(method, params)
        general = JsonRPCRequestMessage if "id" in data else JsonRPCNotification
        return self._converter.structure(data, self.get_message_type(method) or general)

    def _refuse(self, message_id: object, refusal: JsonRpcException) -> None:
        error = {"code": refusal.code, "message": refusal.message}
        self._send_data({"jsonrpc": self.VERSION, "id": message_id, "error": error})

    def _send_response(
        self, msg_id: int | str, result: Any = None, error: types.ResponseError | None = None
    ) -> None:
        if isinstance(result, Plain):
            self._result_types.pop(msg_id, None)
            self._send_data({"jsonrpc": self.VERSION, "id": msg_id, "result": result.value})
        else:
            super()._send_response(msg_id, result, error)

    def _out_of_turn(self, method: str) -> JsonRpcException | None:
        is_initialized = self._workspace is not None
        if method == types.EXIT:
            return None
        if self._shutdown:
            return JsonRpcInvalidRequest("the server has been shut down")
        if method == types.INITIALIZE:
            return JsonRpcInvalidRequest("`initialize` was sent twice") if is_initialized else None
        code = types.ErrorCodes.ServerNotInitialized.value
        return None if is_initialized else JsonRpcException("`initialize` must come first", code)

    def _handle_cancel_notification(self, msg_id: int | str) -> None:
        """An editor often cancels a request whose answer is on its way, which is no fault."""
        if future := self._request_futures.pop(msg_id, None):
            future.cancel()

    def _send_handler_result(self, future: Future[Any], *, msg_id: int | str) -> None:
        """A refusal is an answer, and leaves no traceback in the log."""
        if not future.cancelled() and isinstance(refusal := future.exception(), JsonRpcException):
            self._request_futures.pop(msg_id, None)
            self._send_response(msg_id, error=refusal.to_response_error())
        else:
            super()._send_handler_result(future, msg_id=msg_id)
