"""Batches of motors in every layout, against kingdon."""

import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
import pytest

import graticule
from graticule import caller
from tests.native import composed, moved, packed_instructions, unit_motors
from tests.support import EXAMPLES


@pytest.fixture(scope="module")
def lib():
    return graticule.load(EXAMPLES / "motors.grat")


@pytest.fixture
def random():
    return np.random.default_rng(4)


def unaligned(array):
    copy = np.empty(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


LAYOUTS = {
    "c": np.array,
    "fortran": np.asfortranarray,
    "backwards": lambda array: np.flip(np.flip(array).copy()),
    "every other": lambda array: np.repeat(array, 2, axis=0)[::2],
    "spread": lambda array: np.repeat(array, 2, axis=-1)[..., ::2],
    "unaligned": unaligned,
    "swapped": lambda array: array.astype(array.dtype.newbyteorder()),
}


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_very_same_result(lib, random, layout, dtype):
    arrange = LAYOUTS[layout]
    m, p = unit_motors(random, 53).astype(dtype), random.normal(size=(53, 3)).astype(dtype)
    result = lib.move(arrange(m), arrange(p))
    assert result.dtype == dtype
    np.testing.assert_allclose(result, moved(m, p), atol=100 * np.finfo(dtype).eps)
    np.testing.assert_array_equal(result, [lib.move(*pair) for pair in zip(m, p, strict=True)])
    out = arrange(np.zeros_like(p))
    assert lib.move(m, p, out=out) is out
    np.testing.assert_array_equal(out, result)


@pytest.mark.parametrize("order", "CF")
def test_both_orders_use_packed_instructions_and_are_kept(random, tmp_path, order):
    compose = graticule.load(EXAMPLES / "motors.grat").compose
    a, b = (np.array(unit_motors(random, 40), order=order) for _ in "ab")
    result = compose(a, b)
    np.testing.assert_allclose(result, composed(a, b), atol=1e-13)
    assert result.flags[order]
    (code,) = compose.object_code
    (tmp_path / "compose.o").write_bytes(code)
    assert packed_instructions(tmp_path / "compose.o") >= 48


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    ("motors", "points"),
    [
        ((), (33,)),
        ((33,), ()),
        ((1,), (1,)),
        ((20, 1), (3,)),
        ((2, 1, 19), (5, 1)),
        ((3, 4, 5), (3, 4, 5)),
        ((), (0,)),
        ((4, 1), (4, 0)),
    ],
)
def test_leading_axes_broadcast(lib, random, motors, points, order):
    m, p = unit_motors(random, *motors), random.normal(size=(*points, 3))
    result = lib.move(np.array(m, order=order), np.array(p, order=order))
    assert result.shape == (*np.broadcast_shapes(motors, points), 3)
    np.testing.assert_allclose(result, moved(m, p), atol=1e-13)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("order", "CF")
def test_long_batches_at_any_alignment(lib, random, monkeypatch, order, dtype):
    m, p = unit_motors(random, 2, 96).astype(dtype), random.normal(size=(2, 96, 3)).astype(dtype)
    expected = lib.move(m, p)
    monkeypatch.setattr(caller, "_CACHE_BYTES", 0)
    move = graticule.load(EXAMPLES / "motors.grat").move
    m, p = np.array(m, order=order), np.array(p, order=order)
    for start, length in product(range(0, 68, 2), (96, 95)):
        memory = np.zeros(p.nbytes + 70, np.uint8)
        out = memory[start : start + p.nbytes].view(dtype).reshape(p.shape, order=order)
        move(m[:, :length], p[:, :length], out=out[:, :length])
        np.testing.assert_array_equal(out[:, :length], expected[:, :length])
        out[:, :length] = 0
        assert not memory.any()
    np.testing.assert_array_equal(move(m, p, out=p), expected)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("order", "CF")
def test_a_run_that_is_cut_to_align_it_is_done_once_in_place(lib, random, order, dtype):
    m, p = unit_motors(random, 601).astype(dtype), random.normal(size=(601, 3)).astype(dtype)
    expected = lib.move(m, p)
    np.testing.assert_allclose(expected, moved(m, p), atol=100 * np.finfo(dtype).eps)
    for start in range(64):
        memory = np.zeros(p.nbytes + 64, np.uint8)
        out = np.ndarray(p.shape, dtype, memory, start, order=order)
        out[...] = p
        np.testing.assert_array_equal(lib.move(m, out, out=out), expected)
        out[...] = 0
        assert not memory.any()


def test_an_array_of_objects_may_hold_any_real_numbers(lib):
    point = np.array([1.5, np.float32(2), 2**70], object)
    assert lib.move([1, 0, 0, 0, 0, 0, 0, 0], point).tolist() == [1.5, 2, 2**70]


def test_complex_numbers_for_pairs_get_a_hint():
    with pytest.raises(TypeError, match=r"np.stack\(\[z.real, z.imag\], -1\)"):
        graticule.loads("fn f(z: [real; 2]) { z[0] }").f(np.ones(5, complex))


def test_zero_strides(lib, random):
    m, p = np.broadcast_to(unit_motors(random), (30, 8)), np.broadcast_to(1.5, (30, 3))
    np.testing.assert_allclose(lib.move(m, p), moved(m, p), atol=1e-13)


def test_only_numpy_floats_choose_the_precision(lib):
    identity, single = [1, 0, 0, 0, 0, 0, 0, 0], np.ones((2, 3), np.float32)
    assert lib.move(identity, single).dtype == np.float32
    assert lib.move(np.array(identity), single).dtype == np.float32
    assert lib.move(np.array(identity, float), single).dtype == np.float64
    assert lib.move(identity, [1.5, 2, 3]).dtype == np.float64
    assert lib.move(identity, [1.5, 2, 3], out=single[0]).tolist() == [1.5, 2, 3]
    assert lib.corner_area(2) == 2
    assert type(lib.corner_area(np.float32(2))) is np.float32


@pytest.mark.parametrize("order", "CF")
def test_out_may_be_an_argument(lib, random, order):
    a, b = (np.array(unit_motors(random, 37), order=order) for _ in "ab")
    expected = composed(composed(a, b), composed(a, b))
    lib.compose(a, b, out=b)
    lib.compose(b, b[:], out=b)
    np.testing.assert_allclose(b, expected, atol=1e-12)


def test_out_may_be_interleaved_with_an_argument(lib, random):
    m, table = unit_motors(random), random.normal(size=(40, 6))
    points = table[:, :3].copy()
    lib.move(m, table[:, :3], out=table[:, 3:])
    np.testing.assert_allclose(table, np.hstack([points, moved(m, points)]), atol=1e-13)


def test_out_is_checked_on_every_call_before_anything_is_written(lib, random):
    a = unit_motors(random, 9)
    before, fine, frozen = a.copy(), np.empty((8, 8)), np.empty((8, 8))
    frozen.flags.writeable = False
    lib.compose(a[0], a[1:], out=fine)
    for out, kind, words in [
        (a[:-1], ValueError, "`out` overlaps `a`"),
        (a[:0:-1], ValueError, "`out` overlaps `b`"),
        (frozen, ValueError, "`out` is read-only"),
        (np.empty((7, 8)), ValueError, r"`out` must have the result's shape \(8, 8\)"),
        (fine.astype(np.float32), TypeError, "`out` must have the result's dtype float64"),
        (fine.tolist(), TypeError, "`out` must be a NumPy array"),
        (np.lib.stride_tricks.as_strided(fine, strides=(8, 8)), ValueError, "overlap each other"),
    ]:
        with pytest.raises(kind, match=words):
            lib.compose(a[0], a[1:], out=out)
    np.testing.assert_array_equal(a, before)


@pytest.mark.parametrize(
    ("points", "kind", "words"),
    [
        (np.zeros((5, 4)), ValueError, r"`p` must have shape \(..., 3\).*e032, e013, e021"),
        (1.0, ValueError, "`p` must have shape"),
        (np.zeros((4, 3)), ValueError, r"\(5,\) of `m` and \(4,\) of `p` do not broadcast"),
        (np.zeros(3, complex), TypeError, "`p` must hold real numbers, not complex128"),
        (np.zeros(3, bool), TypeError, "`p` must hold real numbers"),
        ([1, 2, 10**400], ValueError, "`p` holds an integer too large for a real"),
        (None, TypeError, "`p` must hold real numbers, not NoneType"),
        (["1", "2", "3"], TypeError, "`p` must hold real numbers"),
        ([[1, 2, 3], [4]], ValueError, "`p` is not an array"),
    ],
)
def test_a_wrong_argument_is_named(lib, points, kind, words):
    with pytest.raises(kind, match=words):
        lib.move(np.zeros((5, 8)), points)


def test_threads_share_a_batch_and_change_no_result(lib, random, monkeypatch):
    monkeypatch.setattr(caller, "_WORK_A_THREAD", 1_000)
    started, start = [], threading.Thread.start
    monkeypatch.setattr(threading.Thread, "start", lambda self: started.append(start(self)))
    threaded = graticule.load(EXAMPLES / "motors.grat", threads=3)
    m, p = unit_motors(random, 7, 1), random.normal(size=(143, 3))
    threaded.move(m[0], p[:5])
    assert not started
    np.testing.assert_array_equal(threaded.move(m, p), lib.move(m, p))
    assert started


def test_several_threads_may_make_the_first_call(random):
    lib = graticule.load(EXAMPLES / "motors.grat")
    m, points = unit_motors(random), random.normal(size=(6, 50, 3))
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda p: lib.move(m, p), points))
    np.testing.assert_allclose(results, moved(m, points), atol=1e-13)
