"""A call that follows a similar one skips most checks, and must still notice every difference."""

import pickle
import threading
import tracemalloc
from itertools import product

import numpy as np
import pytest

import graticule
from graticule import caller, outputs, results

SOURCE = """
fn scaled(xs: [real; 3], k: real) { [xs[i] * k for i in 0..3] }
fn both(x: real, y: real) { (x + y, x - y) }
fn share(total: int, parts: int) { div(total, parts) }
"""


@pytest.fixture
def lib():
    return graticule.loads(SOURCE)


def test_any_call_may_follow_any_other(lib):
    table = np.arange(120.0).reshape(20, 6)
    plain = table[:, :3].copy()
    arrays = [plain, plain[:19], plain[::-1], table[:, :3], table[:, ::2], plain.copy("F")]
    arrays += [plain[0], plain[None], plain.astype(np.float32), plain.astype(np.int64)]
    arrays += [plain.astype(">f8"), pickle.loads(pickle.dumps(plain)), np.ma.array(plain)]
    arrays += [plain.tolist(), plain[:2].tolist()]
    factors = [np.array(2.0), 2.0, 2, np.float32(2), np.float64(2)]
    calls = list(product(arrays, factors))
    for number in np.random.default_rng(0).integers(len(calls), size=3_000):
        xs, k = calls[number]
        floats = [x.dtype for x in (xs, k) if hasattr(x, "dtype") and x.dtype.kind == "f"]
        expected = np.array(2 * np.asarray(xs), np.result_type(*floats or [float]).name)
        np.testing.assert_array_equal(lib.scaled(xs, k), expected, strict=True)


def test_a_repeated_call_is_not_checked_in_python(lib, monkeypatch):
    memory, checks, check = np.ones((3, 8, 3)), [], outputs.check_memory
    monkeypatch.setattr(outputs, "check_memory", lambda *given: checks.append(check(*given)))
    for source, target in ((0, 1), (1, 2), (2, 2)):
        lib.scaled(memory[source], 2.0, out=memory[target])
    assert memory[:, 0, 0].tolist() == [1, 2, 8]
    assert len(checks) == 1


@pytest.mark.parametrize("step", [1, -1])
def test_every_overlap_is_refused_after_a_good_call(lib, step):
    memory, k = np.arange(60.0), np.array(2.0)
    xs = memory[24:36].reshape(4, 3)
    for start in range(48):
        out = memory[start : start + 12].reshape(4, 3)[::step]
        lib.scaled(xs, k, out=np.empty((4, 3))[::step])
        expected, before = xs * 2, memory.copy()
        if abs(start - 24) >= 12 or (start, step) == (24, 1):
            np.testing.assert_array_equal(lib.scaled(xs, k, out=out), expected)
            continue
        with pytest.raises(ValueError, match="`out` overlaps `xs`"):
            lib.scaled(xs, k, out=out)
        np.testing.assert_array_equal(memory, before)


def test_outputs_are_checked_against_each_other_and_for_being_writeable(lib):
    x, first, second = np.ones((3, 5))
    lib.both(x, x, out=(first, second))
    with pytest.raises(ValueError, match=r"`out\[1\]` overlaps `out\[0\]`"):
        lib.both(x, x, out=(first, first))
    second.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        lib.both(x, x, out=(first, second))


def test_numbers_are_checked_every_time(lib):
    assert [lib.share(7, 2), lib.share(9, 2)] == [3, 4]
    with pytest.raises(ValueError, match="too large for a 32-bit int"):
        lib.share(2**31, 2)
    with pytest.raises(TypeError, match="must hold integers"):
        lib.share(7.0, 2)
    with pytest.raises(graticule.RunError):
        lib.share(7, 0)


def test_only_the_result_is_allocated(lib):
    xs = np.ones((100_000, 3))
    lib.scaled(xs, 2.0)
    tracemalloc.start()
    lib.scaled(xs, 2.0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert xs.nbytes <= peak < xs.nbytes + 50_000


def test_a_batch_is_finished_when_no_thread_can_be_started(monkeypatch):
    def refuse(thread):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(caller, "_WORK_A_THREAD", 100)
    monkeypatch.setattr(threading.Thread, "start", refuse)
    totals = np.arange(1_000)
    shared = graticule.loads(SOURCE, threads=4).share
    np.testing.assert_array_equal(shared(totals, 3), totals // 3)


@pytest.mark.parametrize("order", "CF")
def test_a_large_results_memory_is_reused_only_once_nothing_refers_to_it(lib, monkeypatch, order):
    monkeypatch.setattr(caller, "_CACHE_BYTES", 0)
    monkeypatch.setattr(results, "_LARGE_BYTES", 1)
    xs = np.arange(30_000.0).reshape(-1, 3).copy(order)
    first = lib.scaled(xs, 1.0)
    assert first.flags[order] and first.flags.writeable
    address, view = first.ctypes.data, memoryview(first[5:].T)
    del first
    second = lib.scaled(xs, 2.0)
    np.testing.assert_array_equal(view, xs[5:].T)
    del view
    longer = np.tile(xs, (10, 1))
    other, third = lib.scaled(longer, 4.0), lib.scaled(xs, 3.0)
    assert third.ctypes.data == address
    for result, expected in ((second, 2 * xs), (third, 3 * xs), (other, 4 * longer)):
        np.testing.assert_array_equal(result, expected)
