"""Runs a program's emitted text beside the interpreter, and hands that text to upstream MLIR."""

import re
import subprocess

from graticule_analysis.ir.interpreter import Budget, Program
from graticule_backends import pipeline
from graticule_backends.running.calls import run_for_each_call
from graticule_backends.xdna2.backend import built
from graticule_backends.xdna2.objects import decode, encode
from graticule_language.diagnostics import DiagnosticError, has_errors
from tests.support import Source

XDNA2 = pipeline.Options("xdna2")
REFERENCE = pipeline.Options("reference", like="xdna2")


_SHARED = Source("")


def shared(text):
    """One source, edited, so that the built-in chips are worked out once."""
    _SHARED.edit(text)
    return _SHARED


def job_for(text, name, number=None):
    source = text if isinstance(text, Source) else shared(text)
    options = pipeline.Options("xdna2", number)
    return pipeline.prepare(source.db, source.declaration(name), options)[1]


def called(made, rows):
    return next(run_for_each_call(made.run, pace=500_000)([rows], None))


def outcome(call, *arguments):
    """As text, which tells -0 from 0 and finds NaN equal to itself."""
    try:
        return repr(call(*arguments))
    except DiagnosticError as error:
        return error.diagnostic


def assert_agrees(text, name, calls, number="float32"):
    """Gives the module's text."""
    job = job_for(text, name, number)
    made, program = built(job), Program(job.subject, job.number)
    for rows in calls:
        assert outcome(called, made, rows) == outcome(program.call, rows, Budget()), rows
    return made.module.text


def run_both(text, name, data, take=None):
    source = shared(text)
    assert not has_errors(source.diagnostics()), source.diagnostics()
    entry = source.declaration(name)
    expected = pipeline.run(source.db, entry, REFERENCE, data, take)
    found = pipeline.run(source.db, entry, XDNA2, data, take)
    assert found.output == expected.output
    return found


def upstream(tool, text, *flags):
    done = subprocess.run(
        [f"{tool}-22", *flags], input=text, capture_output=True, text=True, timeout=60, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


_GENERIC = (
    (r"aie\.device\(npu2\) \{", "module {"),
    (r"aie\.tile\(.*", '"aie.tile"() : () -> index'),
    (
        r"aie\.buffer\((\S+)\) \S+ = \S+ : (memref<(\w+)>) = (.*)",
        r'"aie.buffer"(\1) {cells = \4 : tensor<\3>} : (index) -> \2',
    ),
    (r"aie\.buffer\((\S+)\).* : ", r'"aie.buffer"(\1) : (index) -> '),
    (r"aie\.objectfifo\.(acquire|release) (@\w+)\(\w+, 1\)", r'"aie.objectfifo.\1"() {fifo = \2}'),
    (r'(acquire"\S* \{.*\}) : ', r"\1 : () -> "),
    (r'(release".*)', r"\1 : () -> ()"),
    (
        r"aie\.objectfifo\.subview\.access (\S+)\[0\] : (\S+)",
        r'"aie.objectfifo.subview.access"(\1) : (\2)',
    ),
    (r"aie\.objectfifo(\.link)? .*", ""),
    (r"%\w+ = aie\.core\(.*", "scf.execute_region {"),
    (r"aie\.end\n(\s*\}).*", r"scf.yield\n\1"),
    (r"aiex\.runtime_sequence[^%\n]*.*\n(.*aiex.*\n)*.*\}", ""),
)


def assert_valid(*modules):
    """Upstream does not know AIE's own operations, so they are put in generic form, or dropped
    where they only declare. Everything within the cores is verified as it stands."""
    text = "\n// -----\n".join(modules)
    for pattern, replacement in _GENERIC:
        text = re.sub(pattern, replacement, text)
    printed = upstream("mlir-opt", text, "--allow-unregistered-dialect", "--split-input-file")
    assert printed.count("scf.execute_region") == sum(x.count("= aie.core(") for x in modules)


def lowered_and_run(made, rows):
    """The body of the core, once through, by upstream's passes and its just-in-time compiler."""
    text, (given, result) = made.module.text, made.module.design.fifos
    data = encode(given.row, [x for row in rows for x in row], made.number)
    objects = dict(re.findall(r"objectfifo @(\w+)\(.*<(memref<\w+>)>", text))
    arrays = re.findall(r"%(\w+) = aie.buffer.* : (memref<\w+>)(.*)", text)
    arrays.append(("arguments", objects["arguments"], f' = dense<"0x{data.hex()}">'))
    arrays.append(("result", objects["result"], ""))
    body = re.search(r"aie\.core.*\n((.*\n)*).*aie\.end", text)[1].replace(f"{2**63 - 1} :", "1 :")
    body = re.sub(r"= aie.*access %(\w+)_view.* -> (.*)", r"= memref.get_global @\1 : \2", body)
    length = re.search(r"\d+", objects["result"])[0]
    assert objects["result"].endswith("xi32>")
    declared = (f"memref.global @{x} : {y}{z or ' = uninitialized'}" for x, y, z in arrays)
    program = f"""
    {" ".join(declared)}
    func.func @main() {{
      {" ".join(f"%{name} = memref.get_global @{name} : {type_}" for name, type_, _ in arrays)}
      {re.sub(r".*aie[.].*", "", body)}
      affine.for %at = 0 to {length} {{
        %word = memref.load %result[%at] : {objects["result"]}
        vector.print %word : i32
      }}
      return
    }}"""
    passes = "lower-affine arith-expand=include-bf16 convert-vector-to-llvm convert-scf-to-cf"
    flags = [f"--{x}" for x in (*passes.split(), "convert-to-llvm", "reconcile-unrealized-casts")]
    library = "--shared-libs=/usr/lib/llvm-22/lib/libmlir_c_runner_utils.so.22.1"
    lowered = upstream("mlir-opt", program, *flags)
    words = upstream("mlir-runner", lowered, "--entry-point-result=void", library).split()
    data = b"".join(int(each).to_bytes(4, "little", signed=True) for each in words)
    return decode(result.row, data, made.number)


def ints(rng, count, bits=32):
    half = 1 << bits - 1
    edges = [0, 1, -1, half - 1, -half, 31, 32]
    return [rng.choice([rng.choice(edges), rng.randrange(-half, half)]) for _ in range(count)]
