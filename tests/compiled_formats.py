"""Runs builds in any formats from C, on arrays of the bits that memory holds."""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np

from graticule_analysis.ir.model import Block, Buffer, Op, Operation, Origin, Parameter, Value
from graticule_backends import pipeline
from graticule_backends.abi.cells import Cells
from graticule_backends.abi.streams import signature_streams
from graticule_language import types
from graticule_language.formats import Fixed, Integer
from graticule_language.types import Scalar
from tests.c_callers import OBJECT, SANITIZED
from tests.native import checked

BOTH = (OBJECT, SANITIZED)


def prepared(text, number=None):
    source = checked(text)
    options = pipeline.Options("cpu", number, emit="c")
    return pipeline.prepare(source.db, source.declaration("f"), options)


def batches(backend, job, arguments, folder, toolchains=BOTH):
    """From each toolchain, the results' bits, given unsigned bits for each of the pointers."""
    made, count = backend.build(job), len(arguments[0])
    *parameters, results = signature_streams(job.subject)
    flat = [stream for group in (*parameters, results) for stream in group]
    sorts = [Cells(job.number).in_memory(stream.scalar) for stream in flat]
    dtypes = [np.dtype(f"u{sort.bytes}") for sort in sorts]
    sizes = [count * x.size * dtype.itemsize for x, dtype in zip(flat, dtypes, strict=True)]
    inputs, outputs = range(len(arguments)), range(len(arguments), len(flat))
    scratch = made.report["scratch_bytes"]
    pointers = [f"({sort.value} *)a{n}" for n, sort in enumerate(sorts)]
    pointers += [f"malloc({scratch})"] * bool(scratch)
    main = [
        "int main(void) {",
        *(f"void *a{n} = malloc({size});" for n, size in enumerate(sizes)),
        *(f"if (!fread(a{n}, {sizes[n]}, 1, stdin)) return 1;" for n in inputs),
        f"if (grat_batch_f({count}, {', '.join(pointers)})) return 1;",
        *(f"fwrite(a{n}, {sizes[n]}, 1, stdout);" for n in outputs),
        "return 0; }\n",
    ]
    data = b"".join(np.asarray(arguments[n], dtypes[n]).tobytes() for n in inputs)
    for number, toolchain in enumerate(toolchains):
        (place := folder / str(number)).mkdir()
        for name, contents in made.files.items():
            (place / name).write_bytes(contents)
        printed = toolchain.run(place, "\n".join(main), data)
        starts = np.cumsum([0, *sizes[len(arguments) :]])
        yield [
            np.frombuffer(printed[start : start + sizes[n]], dtypes[n])
            for n, start in zip(outputs, starts, strict=False)
        ]


def with_operations(job, cases):
    """A function with a result for each `(op, operand formats, result kind)`.

    Source cannot spell every mixture that selection makes. Gives the job, and the format of each
    parameter.
    """
    origin, operations = Origin(job.subject.place, types.REAL), []

    def emit(op, operands, kind=None, attribute=None):
        results = () if kind is None else (Value(kind),)
        operations.append(Operation(op, tuple(operands), results, origin, attribute))
        return results[0] if results else None

    def cell(number):
        return emit(Op.CONSTANT, (), Scalar.INT, number)

    slots = list(dict.fromkeys(slot for _, formats, _ in cases for slot in enumerate(formats)))
    buffers = [Value(Buffer((of,), 1)) for _, of in slots]
    loaded = {
        slot: emit(Op.LOAD, (buffer, cell(0)), slot[1])
        for slot, buffer in zip(slots, buffers, strict=True)
    }
    result = Value(Buffer(tuple(kind for *_, kind in cases), len(cases)))
    for number, (op, formats, kind) in enumerate(cases):
        value = emit(op, map(loaded.get, enumerate(formats)), kind)
        emit(Op.STORE, (result, cell(number), value))
    function = replace(
        job.subject,
        parameters=tuple(
            Parameter(f"p{n}", _type(of), origin.place) for n, (_, of) in enumerate(slots)
        ),
        result=types.Tuple(tuple(_type(kind) for *_, kind in cases)),
        body=Block((*buffers, result), tuple(operations), ()),
    )
    return replace(job, subject=function), [of for _, of in slots]


def _type(kind):
    if kind is Scalar.BOOL:
        return types.BOOL
    return types.Int(kind) if isinstance(kind, Integer) else types.Quantity(format=kind)


def sample(of, rng):
    """Bits of that format, often at its edges, or with few digits so that results tie."""
    top = 1 << of.bits
    match rng.randrange(6):
        case 0:
            return (rng.choice([0, top // 4, top // 2]) + rng.randint(-2, 2)) % top
        case 1:
            return rng.getrandbits(rng.randint(1, of.bits)) * rng.choice([1, -1]) % top
        case 2:
            return (rng.randint(-7, 7) << rng.randrange(of.bits)) % top
        case 3 if not isinstance(of, Integer | Fixed):
            edges = [math.inf, -math.inf, math.nan, of.highest, 2.0**31, -(2.0**63), 2.0**64]
            return of.encode(rng.choice(edges))
        case 4 if not isinstance(of, Integer):
            return of.encode(Fraction(rng.randint(-999, 999), 1 << rng.randrange(12)))
    return rng.randrange(top)
