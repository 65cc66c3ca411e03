"""Times `graticule lsp` beside `ty server`, through real standard input and output.

    python benchmarks/editing.py [--functions 1000] [--edits 60]

Both servers get a file of the same shape: ten-line functions, each calling two earlier ones. Each
edit makes or mends a mistake, and is timed until diagnostics for that version say so.
The comparison needs ty, Astral's Python type checker: `pip install ty`.
"""

import argparse
import json
import os
import platform
import random
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

LINES_A_FUNCTION = 10
EDITED_LINE = 3
LAUNCHES = 5


@dataclass(frozen=True)
class Subject:
    name: str
    command: list[str]
    language: str
    suffix: str
    function: Callable[[int, str, str], str]
    mistake: str  # to go before the first operand of the edited line
    statement: str  # a line that is a mistake in itself


def graticule_function(number: int, first: str, second: str) -> str:
    return f"""fn f{number}(x: real[m], t: real[s]) -> real[m] {{
    let v = x / t;
    let a = v / t;
    let d = v * t + a * t * t / 2;
    let p = {first};
    let q = {second};
    let r = p + q * {number + 2};
    if r > x {{ r - x }} else {{ r + d }}
}}

"""


def python_function(number: int, first: str, second: str) -> str:
    return f"""def f{number}(x: float, t: float) -> float:
    v = x / t
    a = v / t
    d = v * t + a * t * t / 2
    p = {first}
    q = {second}
    r = p + q * {number + 2}
    return r - x if r > x else r + d


"""


def program(subject: Subject, functions: int) -> str:
    def calls(number: int) -> tuple[str, str]:
        return (f"f{number - 1}(d, t)", f"f{number // 2}(x, t)") if number else ("d", "x")

    return "".join(subject.function(number, *calls(number)) for number in range(functions))


class Client:
    def __init__(self, process: subprocess.Popen[bytes], uri: str) -> None:
        assert process.stdin and process.stdout
        self._input, self._output = process.stdin, process.stdout
        self._uri = uri
        self._version = 1

    def send(self, **message: object) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._input.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self._input.flush()

    def request(self, method: str, params: object) -> Any:
        self.send(id=method, method=method, params=params)
        while (message := self._receive()).get("id") != method:
            pass
        return message["result"]

    def open(self, language: str, text: str) -> None:
        document = {"uri": self._uri, "languageId": language, "version": 1, "text": text}
        self.send(method="textDocument/didOpen", params={"textDocument": document})
        self._await_diagnostics(broken=False)

    def edit(self, start: tuple[int, int], end: tuple[int, int], text: str) -> None:
        """Inserting text must make a mistake, and deleting must mend it."""
        self._version += 1
        change = {"range": {"start": _position(*start), "end": _position(*end)}, "text": text}
        document = {"uri": self._uri, "version": self._version}
        params = {"textDocument": document, "contentChanges": [change]}
        self.send(method="textDocument/didChange", params=params)
        self._await_diagnostics(broken=bool(text))

    def hover(self, line: int, column: int) -> None:
        params = {"textDocument": {"uri": self._uri}, "position": _position(line, column)}
        if not self.request("textDocument/hover", params):
            raise RuntimeError("the hover was empty")

    def _await_diagnostics(self, broken: bool) -> None:
        while True:
            message = self._receive()
            is_news = message.get("method") == "textDocument/publishDiagnostics"
            if is_news and message["params"].get("version") == self._version:
                break
        found = message["params"]["diagnostics"]
        if any(each["severity"] == 1 for each in found) != broken:
            raise RuntimeError(f"expected {'an' if broken else 'no'} error, but got {found[:3]}")

    def _receive(self) -> Any:
        headers = {}
        while line := self._output.readline().strip():
            name, _, value = line.partition(b":")
            headers[name] = value
        if not headers:
            raise RuntimeError("the server has stopped")
        return json.loads(self._output.read(int(headers[b"Content-Length"])))


def _position(line: int, column: int) -> dict[str, int]:
    return {"line": line, "character": column}


@contextmanager
def opened(subject: Subject, text: str) -> Iterator[tuple[Client, float]]:
    """A new server that has checked the text, and the milliseconds from its launch until then."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, f"main{subject.suffix}")
        file.write_text(text)
        began = time.perf_counter()
        with subprocess.Popen(
            subject.command,
            cwd=folder,
            # An installed package has its bytecode; without it every launch would compile.
            env={**os.environ, "PYTHONDONTWRITEBYTECODE": ""},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        ) as process:
            try:
                client = Client(process, file.as_uri())
                capabilities = {"textDocument": {"publishDiagnostics": {"versionSupport": True}}}
                folders = [{"uri": file.parent.as_uri(), "name": "project"}]
                params = {"capabilities": capabilities, "workspaceFolders": folders}
                client.request("initialize", params)
                client.send(method="initialized", params={})
                client.open(subject.language, text)
                yield client, (time.perf_counter() - began) * 1000
            finally:
                process.kill()


def timed(action: Callable[..., None], *arguments: object) -> float:
    began = time.perf_counter()
    action(*arguments)
    return (time.perf_counter() - began) * 1000


def measure(subject: Subject, functions: int, edits: int) -> dict[str, list[float]]:
    launches = []
    for _ in range(LAUNCHES):
        with opened(subject, program(subject, 3)) as (_, milliseconds):
            launches.append(milliseconds)
    text = program(subject, functions)
    lines = text.split("\n")
    within: list[float] = []
    adding: list[float] = []
    hovers: list[float] = []
    chance = random.Random(0)
    with opened(subject, text) as (client, cold):
        for _ in range(edits // 2):
            line = chance.randrange(functions) * LINES_A_FUNCTION + EDITED_LINE
            column = lines[line].index("v * t")
            at, after = (line, column), (line, column + len(subject.mistake))
            within += [
                timed(client.edit, at, at, subject.mistake),
                timed(client.edit, at, after, ""),
            ]
            adding.append(timed(client.edit, (line, 0), (line, 0), subject.statement))
            adding.append(timed(client.edit, (line, 0), (line + 1, 0), ""))
            hovers.append(timed(client.hover, *at))
    return {
        "launch to diagnostics, 30 lines": launches,
        f"launch to diagnostics, {len(lines) - 1:,} lines": [cold],
        "edit within a line": within,
        "edit that adds or removes a line": adding,
        "hover": hovers,
    }


def summary(times: list[float]) -> str:
    if len(times) == 1:
        return f"{times[0]:,.0f}"
    return f"{statistics.median(times):,.1f} ({max(times):,.1f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--functions", type=int, default=1000)
    parser.add_argument("--edits", type=int, default=60, help="of each kind")
    arguments = parser.parse_args()

    command = [sys.executable, "-m", "graticule", "lsp"]
    bad_line = "    let w = x + t;\n"
    subjects = [
        Subject("graticule", command, "graticule", ".grat", graticule_function, "t + ", bad_line)
    ]
    if ty := shutil.which("ty", path=sysconfig.get_path("scripts")) or shutil.which("ty"):
        name = subprocess.check_output([ty, "--version"], text=True).strip()
        bad_line = '    w = x + ""\n'
        subjects.append(
            Subject(name, [ty, "server"], "python", ".py", python_function, '"" + ', bad_line)
        )
    else:
        print("ty is missing, so there is no comparison: pip install ty", file=sys.stderr)

    results = [measure(subject, arguments.functions, arguments.edits) for subject in subjects]
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    print(f"{'milliseconds: median (worst)':<38}", *(f"{each.name:>20}" for each in subjects))
    for row in results[0]:
        print(f"{row:<38}", *(f"{summary(result[row]):>20}" for result in results))


if __name__ == "__main__":
    main()
