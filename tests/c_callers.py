"""Calls what `build` wrote from C, to compare it with the interpreter."""

import random
import struct
import subprocess
from dataclasses import dataclass
from itertools import islice

import numpy as np

from graticule_analysis.ir.arithmetic import FLOAT32, FLOAT64
from graticule_analysis.ir.interpreter import Budget, Program, Receive, Send
from graticule_backends import pipeline
from graticule_backends.abi.streams import signature_streams
from graticule_language.diagnostics import Code, DiagnosticError
from graticule_language.types import Scalar, scalar_count, scalars
from tests.native import build

STRICT = ("-pedantic", "-Wall", "-Wextra", "-Wshadow", "-Werror", "-ffp-contract=off")
NUMBERS = {"float64": FLOAT64, "float32": FLOAT32}
UNTOUCHED = 1  # what the results hold before a call


@dataclass(frozen=True)
class Toolchain:
    compiler: tuple
    suffix: str  # of the file that implements the header
    options: dict
    emulator: tuple = ()

    def run(self, folder, main, data=b""):
        (header,), (code,) = folder.glob("*.h"), folder.glob(f"*{self.suffix}")
        program = folder / "caller" / "main"
        program.parent.mkdir()
        includes = f'#include <stdio.h>\n#include <stdlib.h>\n#include "../{header.name}"\n'
        program.with_suffix(".c").write_text(includes + main, encoding="utf-8")
        _call([*self.compiler, *STRICT, program.with_suffix(".c"), code, "-lm", "-o", program])
        return _call([*self.emulator, program], data)


_SANITIZERS = ("-fsanitize=undefined,address,float-cast-overflow", "-fno-sanitize-recover=all")
SANITIZED = Toolchain(("gcc", "-std=c99", *_SANITIZERS), ".c", {"emit": "c"})
OPTIMISED = Toolchain(("gcc", "-std=c99", "-O2"), ".c", {"emit": "c"})
CPP = Toolchain(("g++", "-std=c++11"), ".c", {"emit": "c"})
OBJECT = Toolchain(("gcc", "-std=c99"), ".o", {"emit": "c"})
AARCH64 = Toolchain(
    ("aarch64-linux-gnu-gcc", "-std=c99", "-static"),
    ".o",
    {"arch": "aarch64"},
    ("qemu-aarch64", "-cpu", "cortex-a53"),
)


def _call(command, data=b""):
    # The leak checker cannot run under a debugger or in some containers.
    checked = ["env", "ASAN_OPTIONS=detect_leaks=0", *command]
    done = subprocess.run(checked, input=data, capture_output=True, check=False, timeout=300)
    assert done.returncode == 0, done.stderr.decode(errors="replace")[:4000]
    return done.stdout


def interpreted(code, calls, number="float64"):
    program = Program(code, NUMBERS[number])
    return np.array([program.call(rows, Budget()) for rows in calls], float)


def _cells(stream):
    return (stream.first + np.tensordot(stream.steps, np.indices(stream.shape), 1)).astype(int)


def called(source, name, calls, folder, toolchain, number="float64"):
    """For `call`, `batch` and `planar`: the status, and the rows of results."""
    report = build(source, name, folder, number=number, **toolchain.options)
    code, count = source.code(name), len(calls)
    dtypes = {Scalar.REAL: number, Scalar.INT: "int32", Scalar.BOOL: "bool"}
    c_types = {"float64": "double", "float32": "float", "int32": "int32_t", "bool": "bool"}
    *parameters, results = signature_streams(code)
    tables = [np.array(rows, float) for rows in zip(*calls, strict=True)]
    tables.append(np.full((count, scalar_count(code.result)), UNTOUCHED))
    arrays = [
        table[:, _cells(stream).ravel()].astype(dtypes[stream.scalar])
        for table, streams in zip(tables, [*parameters, results], strict=True)
        for stream in streams
    ]
    # Each has a block of its exact size, so that the sanitizer sees any stray access.
    lines = [
        f"{c_types[x.dtype.name]} *a{n} = ({c_types[x.dtype.name]} *)malloc({x.nbytes});"
        for n, x in enumerate(arrays)
    ]
    scratch = [f"malloc({report['scratch_bytes']})"] if report["scratch_bytes"] else []
    whole = ", ".join([str(count), *(f"a{n}" for n in range(len(arrays))), *scratch])
    one = ", ".join([*(f"a{n} + i * {x.shape[1]}" for n, x in enumerate(arrays)), *scratch])
    symbols, outputs = report["symbols"], list(enumerate(arrays))[len(arrays) - len(results) :]
    for call in (
        f"for (int i = 0; i < {count} && !status; i++) status = {symbols['call']}({one});",
        f"status = {symbols['batch']}({whole});",
        f"status = {symbols['planar']}({whole});",
    ):
        lines += [
            f"if (fread(a{n}, 1, {x.nbytes}, stdin) != {x.nbytes}) return 1;"
            for n, x in enumerate(arrays)
        ]
        lines += [call, "fwrite(&status, 4, 1, stdout);"]
        lines += [f"fwrite(a{n}, 1, {x.nbytes}, stdout);" for n, x in outputs]
    main = "\n".join(["int main(void) {", "int32_t status = 0;", *lines, "return 0; }", ""])
    data = b"".join(x.tobytes(order) for order in "CCF" for x in arrays)
    printed, answers = memoryview(toolchain.run(folder, main, data)), []
    for order in "CCF":
        (status,), printed = struct.unpack_from("i", printed), printed[4:]
        rows = np.empty(tables[-1].shape)
        for stream, (_, x) in zip(results, outputs, strict=True):
            found, printed = np.frombuffer(printed[: x.nbytes], x.dtype), printed[x.nbytes :]
            rows[:, _cells(stream).ravel()] = found.reshape(x.shape, order=order)
        answers.append((status, rows))
    return answers


_DRIVER = """
static void drive(int32_t (*resume)(grat_kernel *), size_t bytes, int64_t steps, int events,
                  const char *const *kinds) {
    grat_kernel *state = (grat_kernel *)calloc(1, bytes);
    state->steps = steps;
    while (events--) {
        const int event = resume(state), is_io = event == GRAT_SEND || event == GRAT_RECV;
        printf("%d %d %ld", event, is_io ? state->port : 0, (long)state->steps);
        for (int k = 0; is_io && kinds[state->port][k]; k++) {
            grat_cell *cell = GRAT_TOKEN(state) + k;
            const char kind = kinds[state->port][k];
            double x = 0;
            if (event == GRAT_SEND) {
                x = kind == 'i' ? (double)cell->i32 : kind == 'b' ? cell->flag : cell->REAL;
                printf(" %.17g", x);
            } else if (scanf("%lf", &x) != 1) exit(1);
            else if (kind == 'i') cell->i32 = (int32_t)x;
            else if (kind == 'b') cell->flag = x != 0;
            else cell->REAL = x;
        }
        printf(event == GRAT_FAILED ? " %d\\n" : "\\n", state->site);
        if (event == GRAT_ENDED) break;
    }
}
"""
ENDED, SEND, RECV, PAUSED, FAILED, SPENT = range(6)


def _trace(code, number, steps, fed):
    """The events of a kernel on the interpreter. What it is given is added to `fed`."""
    budget, rng, row = Budget(steps), random.Random(1), None
    kernel = Program(code, NUMBERS[number]).start(budget)
    choices = {
        Scalar.REAL: lambda: rng.randint(-999, 999) / 64,
        Scalar.INT: lambda: rng.randint(-3, 30),
        Scalar.BOOL: lambda: rng.randint(0, 1),
    }
    try:
        while True:
            match kernel.send(row):
                case Send(port, sent):
                    yield [SEND, port, budget.left, *map(float, sent)]
                case Receive(port):
                    row = [choices[kind]() for kind in scalars(code.ports[port].token)]
                    fed += row
                    yield [RECV, port, budget.left]
                case None:
                    yield [PAUSED, 0, budget.left]
    except DiagnosticError as error:
        if error.diagnostic.code is Code.LIMIT_EXCEEDED:
            yield [SPENT, 0, budget.left]
        else:
            yield [FAILED, 0, budget.left, error.diagnostic.message]
    except StopIteration:
        pass
    yield [ENDED, 0, budget.left]


def traces(source, name, folder, toolchain, number="float64", steps=10**6, events=120):
    """Every kernel's events, first from the build and then from the interpreter."""
    report = build(source, name, folder, number=number, **toolchain.options)
    (header,) = (each.read_text(encoding="utf-8") for each in folder.glob("*.h"))
    codes = dict.fromkeys(pipeline.lower(source.db, source.declaration(name)).code)
    fed, expected, lines = [], [], []
    for code, kernel in zip(codes, report["kernels"], strict=True):
        about = header[: header.index(kernel["symbol"] + "(")].rpartition("/*")[2]
        for event in islice(_trace(code, number, steps, fed), events):
            if event[0] == FAILED:
                event[-1] = int(about[: about.index(f": {event[-1]}")].split()[-1])
            expected.append(event)
        kinds = "".join(
            '"' + "".join(kind.value[0] for kind in scalars(port.token)) + '", '
            for port in code.ports
        )
        size = kernel["symbol"].replace("grat_resume", "GRAT_STATE_BYTES")
        lines.append(f'{{ const char *kinds[] = {{{kinds}""}};')
        lines.append(f"drive({kernel['symbol']}, {size}, {steps}, {events}, kinds); }}")
    driver = _DRIVER.replace("REAL", f"f{number[-2:]}")
    main = "\n".join([driver, "int main(void) {", *lines, "return 0; }", ""])
    printed = toolchain.run(folder, main, " ".join(map(str, fed)).encode()).decode()
    return [[float(word) for word in line.split()] for line in printed.splitlines()], expected
