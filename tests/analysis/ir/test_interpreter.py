import itertools

import numpy as np
import pytest

from graticule_analysis.code import kernel_code
from graticule_analysis.ir.arithmetic import FLOAT32, FLOAT64
from graticule_analysis.ir.interpreter import Budget, Program, Receive, run_function
from graticule_analysis.ir.model import Op
from graticule_analysis.systems.flatten import network
from graticule_language.diagnostics import Code, DiagnosticError
from tests.support import Source


def kernel(body, token="int"):
    source = Source(f"""
        kernel k(in x: {token}, out y: {token}) {{ {body} }}
        system s(in x: {token}, out y: {token}) {{ node a = k(x, y); }}""")
    (process,) = network(source.db, source.declaration("s")).processes
    return kernel_code(source.db, process.kernel, True)


def outputs(running, rows):
    """What the kernel sends until it ends or wants more than the rows."""
    rows, sent, reply = list(rows), [], None
    while True:
        try:
            event, reply = running.send(reply), None
        except StopIteration:
            return sent
        if not isinstance(event, Receive):
            sent += event.row
        elif rows:
            reply = rows.pop(0)
        else:
            return sent


def test_float32_rounds_inputs_constants_and_every_operation():
    function = Source("fn f(x: real, y: real) -> real { (x + y) * 0.1 - x / 3 }").code("f")
    for x, y in np.random.default_rng(0).normal(size=(50, 2)).tolist():
        a, b = np.float32(x), np.float32(y)
        expected = (a + b) * np.float32(0.1) - a / np.float32(3)
        assert run_function(function, [[x], [y]], FLOAT32) == (float(expected),)


def test_a_long_run_is_stopped():
    text = "fn f(n: int) -> int { var t = 1; for i in 0..n { t = t * 3; } t }"
    function = Source(text).code("f")
    assert run_function(function, [[4]], steps=1000) == (81,)
    with pytest.raises(DiagnosticError, match="1,000 steps") as raised:
        run_function(function, [[2**31 - 1]], steps=1000)
    assert raised.value.diagnostic.code is Code.LIMIT_EXCEEDED


def test_runs_of_one_kernel_have_their_own_state():
    body = "var line = [0; 20]; loop { for i in 0..20 { send(y, line[i]); line[i] = recv(x); } }"
    program, budget = Program(kernel(body)), Budget()
    for first in (1, 100):
        inputs = list(range(first, first + 30))
        assert outputs(program.start(budget), [[n] for n in inputs]) == [0] * 20 + inputs[:11]


def test_a_large_token_is_kept_while_the_next_arrives():
    body = "var last = recv(x); loop { let next = recv(x); send(y, last); last = next; }"
    running = Program(kernel(body, "[int; 20]"), FLOAT64).start(Budget())
    assert outputs(running, [range(20), range(20, 40), range(40, 60)]) == list(range(40))


def test_a_loop_in_a_branch_never_reaches_what_follows():
    function = kernel("""
        var n = recv(x);
        if n > 0 { n = n + 1; loop { send(y, n + recv(x)); } }
        send(y, n)""")
    assert outputs(Program(function, FLOAT64).start(Budget()), [[1], [5], [6]]) == [7, 8]
    assert outputs(Program(function, FLOAT64).start(Budget()), [[-1], [5]]) == [-1]


def test_nothing_is_emitted_after_a_loop():
    function = kernel("if true { loop { send(y, recv(x)); } } send(y, 1);")
    assert function.body.operations[-1].op is Op.LOOP


def test_a_spinning_kernel_gives_way_and_spends_a_shared_budget():
    function = kernel("let n = recv(x); loop { if n > 0 { send(y, n); } }")
    budget = Budget(20_000)
    kernels = [Program(function, FLOAT64).start(budget) for _ in range(2)]
    for running in kernels:
        assert isinstance(next(running), Receive)
        assert running.send([0]) is None
    with pytest.raises(DiagnosticError, match="20,000 steps"):
        for running in itertools.cycle(kernels):
            next(running)
