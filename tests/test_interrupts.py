"""Each call here would take minutes, or for ever, if it were deaf to Ctrl-C."""

import os
import random
import signal
import subprocess
import sys
import threading
from itertools import combinations

import pytest
import z3
from ortools.sat.python import cp_model

from graticule_analysis.solver import Assertion, Obligation, discharge
from graticule_backends import cp_sat, kahypar
from tests.support import Source


@pytest.fixture
def interrupt(monkeypatch):
    """Sends the signal soon after a method has been entered, and expects it to be heard."""
    timer = threading.Timer(0.1, signal.pthread_kill, [threading.get_ident(), signal.SIGINT])

    def within(owner, name):
        method = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *x, **y: timer.start() or method(*x, **y))
        return pytest.raises(KeyboardInterrupt)

    yield within
    timer.cancel()


def test_z3_gives_no_verdict_and_is_sound_afterwards(interrupt, monkeypatch):
    nests = [[f"p{pigeon}h{hole}" for hole in range(14)] for pigeon in range(15)]
    declarations = "".join(f"(declare-const {name} Bool)" for row in nests for name in row)
    clauses = [f"(or {' '.join(row)})" for row in nests]
    for hole in zip(*nests, strict=True):
        clauses += [f"(not (and {a} {b}))" for a, b in combinations(hole, 2)]
    db, assertions = Source("").db, tuple(map(Assertion, clauses))
    with interrupt(z3.Solver, "check"):
        discharge(db, Obligation("QF_UF", declarations, assertions, budget=2**31))
    monkeypatch.undo()
    assert discharge(db, Obligation("QF_UF", declarations, assertions[:15])).status == "sat"


def test_cp_sat(interrupt):
    model, chance = cp_model.CpModel(), random.Random(0)
    taken = [model.new_bool_var("") for _ in range(70)]
    for _ in range(8):  # a market split
        weights = [chance.randrange(100) for _ in taken]
        model.add(cp_model.LinearExpr.weighted_sum(taken, weights) == sum(weights) // 2)
    with interrupt(cp_model.CpSolver, "solve"):
        cp_sat.solve(model)


def division(count):
    chance = random.Random(0)
    nets = [chance.sample(range(count), 4) for _ in range(count)]
    return kahypar.Division([1] * count, nets, [1] * count, [count // 3] * 4)


def test_mt_kahypar(interrupt):
    with interrupt(subprocess.Popen, "communicate"):
        kahypar.divided(division(20_000))


def test_mt_kahypar_divides_alike_in_a_child(monkeypatch):
    here = kahypar.divided(division(30))
    monkeypatch.setattr(kahypar, "_MOST_WORK_IN_PROCESS", 0)
    monkeypatch.setattr(kahypar, "_in_process", None)
    assert kahypar.divided(division(30)) == here


DEAF = """
import ctypes, sys
from graticule import cli

def run(argv):
    library, mutex = ctypes.CDLL(None), ctypes.create_string_buffer(128)
    library.pthread_mutex_lock(mutex)
    try:
        print(flush=True)
        {call}
    except KeyboardInterrupt:
        raise ImportError from None

cli._run = run
sys.exit(cli.main())
"""


@pytest.mark.parametrize("call", ["library.pthread_mutex_lock(mutex)", "input()"])
def test_a_command_ends_in_native_code_or_if_the_interrupt_is_disguised(call):
    with subprocess.Popen(
        [sys.executable, "-c", DEAF.format(call=call)],
        **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE),
    ) as process:
        try:
            process.stdout.readline()
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.05)
            os.kill(process.pid, signal.SIGINT)
            assert (process.wait(60), process.stderr.read()) == (130, b"")
        finally:
            process.kill()
