"""The server as a process: how it ends, and what it does with messages it cannot use."""

import json
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.server.editor import COMMAND, PATIENCE


class Wire:
    def __init__(self, process):
        self.process = process

    def send_bytes(self, body):
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def send(self, method, params=None, **extra):
        message = {"jsonrpc": "2.0", "method": method, "params": params, **extra}
        self.send_bytes(json.dumps(message).encode())

    def receive(self):
        name, length = self.process.stdout.readline().split()
        assert name == b"Content-Length:"
        while self.process.stdout.readline().strip():
            pass
        return json.loads(self.process.stdout.read(int(length)))

    def ask(self, method, params=None):
        self.send(method, params, id=method)
        answer = self.receive()
        assert answer["id"] == method
        return answer


@contextmanager
def server(command=COMMAND):
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            wire = Wire(process)
            wire.ask("initialize", {"capabilities": {}})
            yield wire
        finally:
            process.kill()


def test_bad_messages_cost_only_themselves_and_exit_ends_the_process():
    with server() as wire:
        wire.send_bytes(b"{not json")
        wire.send("textDocument/didChange", {"textDocument": {"uri": "untitled:x", "version": 2}})
        assert wire.ask("textDocument/hover", {"position": 3})["error"]["code"] == -32602
        assert wire.ask("textDocument/unheardOf", {})["error"]["code"] == -32601
        assert wire.ask("workspace/executeCommand", {"command": "other"})["error"]["code"] == -32602
        assert wire.ask("shutdown")["result"] is None
        assert wire.ask("workspace/executeCommand", {"command": "other"})["error"]["code"] == -32600
        wire.send("exit")
        assert wire.process.wait(PATIENCE) == 0


@pytest.mark.parametrize("last_words", [b"", b"Content-Length: 99\r\n\r\n{"])
def test_the_end_of_the_input_ends_the_process(last_words):
    with server() as wire:
        wire.process.stdin.write(last_words)
        wire.process.stdin.close()
        assert wire.process.wait(PATIENCE) == 0


def test_a_request_that_prints_and_crashes_costs_only_itself():
    faulty = (
        "import os, graticule_ide.hover, graticule.cli\n"
        "def hover(*_): print('noise'); os.write(1, b'noise'); raise KeyError('oops')\n"
        "graticule_ide.hover.hover = hover\n"
        "graticule.cli.main(['lsp'])"
    )
    document = {
        "uri": "untitled:x",
        "languageId": "graticule",
        "version": 5,
        "text": "fn f() { y }",
    }
    with server([sys.executable, "-c", faulty]) as wire:
        place = {"textDocument": document, "position": {"line": 0, "character": 0}}
        assert "oops" in wire.ask("textDocument/hover", place)["error"]["message"]
        wire.send("textDocument/didOpen", {"textDocument": document})
        published = wire.receive()["params"]
        assert published["version"] == 5
        assert [each["code"] for each in published["diagnostics"]] == ["unknown-name"]
        wire.send("exit")
        assert wire.process.wait(PATIENCE) == 1, "the status for an exit without a shutdown"


def test_the_first_diagnostics_need_no_back_end():
    program = (
        "import sys, graticule.cli, graticule_server.server, graticule_ide.workspace as w\n"
        "workspace = w.Workspace()\n"
        "assert workspace.diagnostics(workspace.open('a.grat', 'fn f(x: real[m]) { x + 1[s] }'))\n"
        "print(*sys.modules)"
    )
    output = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    heavy = {b"graticule_backends", b"numpy", b"llvmlite", b"ortools", b"networkx"}
    assert not heavy & set(output.stdout.split())
