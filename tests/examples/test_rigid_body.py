"""The step against Euler's equations, integrated with matrices by Runge and Kutta's method."""

import numpy as np
import pytest

import graticule
from tests.std.references import assert_close, dot, homogeneous, rotation, times
from tests.support import EXAMPLES

MASS, MOMENTS = 2.0, np.array([1.0, 2.0, 2.8])
INERTIA = {"mass": MASS, "moments": MOMENTS}
ATTITUDE, PLACE = rotation(0.7, [1, 2, 3]), np.array([0.5, -1, 2])
# In the body's frame. The spin is near the middle axis, so the body tumbles.
SPIN, VELOCITY = np.array([0.3, 4, 0.2]), np.array([0.1, 0.2, -0.3])
GRAVITY = np.array([0, 0, -9.8])


@pytest.fixture(scope="module")
def lib():
    return graticule.load(EXAMPLES / "rigid_body.grat")


@pytest.fixture
def start(lib):
    pose = lib.from_matrix(homogeneous(ATTITUDE, PLACE)[:3])
    return lib.launch(INERTIA, pose, [*VELOCITY, SPIN[2], -SPIN[1], SPIN[0]])


def attitude_after(seconds, steps=1000):
    def slope(state):
        attitude, spin = state[:3], state[3]
        return np.vstack([np.cross(attitude, spin), np.cross(MOMENTS * spin, spin) / MOMENTS])

    state, h = np.vstack([ATTITUDE, SPIN]), seconds / steps
    for _ in range(steps):
        a = slope(state)
        b = slope(state + h / 2 * a)
        c = slope(state + h / 2 * b)
        state = state + h / 6 * (a + 2 * b + 2 * c + slope(state + h * c))
    return state[:3]


def test_it_converges_at_second_order(lib, start):
    seconds, steps = 2, np.array([1000, 2000])
    place = PLACE + ATTITUDE @ VELOCITY * seconds + GRAVITY * seconds**2 / 2
    expected = homogeneous(attitude_after(seconds), place)[:3]
    end = lib.simulate(INERTIA, start, GRAVITY, seconds / steps, steps)
    coarse, fine = abs(lib.to_matrix(end["pose"]) - expected).max(axis=(1, 2))
    assert fine < 1e-3
    assert coarse / fine == pytest.approx(4, rel=0.02)


def test_momentum_and_energy_last_through_many_tumbles(lib, start):
    dt, steps = 0.005, np.linspace(0, 100_000, 11).astype(int)
    end = lib.simulate(INERTIA, start, np.zeros(3), dt, steps)
    # Worked out afresh from the pose and velocity, and not read from the state.
    pose, twist = lib.to_matrix(end["pose"]), lib.velocity(INERTIA, end)
    attitude, place = pose[..., :3], pose[..., 3]
    velocity, spin = twist[:, :3], twist[:, :2:-1] * [1, -1, 1]
    assert spin[:, 1].min() < 0, "it never flipped"

    linear = MASS * times(attitude, velocity)
    angular = times(attitude, MOMENTS * spin) + np.cross(place, linear)
    linear_at_first = MASS * ATTITUDE @ VELOCITY
    assert_close(linear - linear_at_first, 0)
    assert_close(angular - ATTITUDE @ (MOMENTS * SPIN) - np.cross(PLACE, linear_at_first), 0)

    energy = (MASS * dot(VELOCITY, VELOCITY) + dot(MOMENTS, SPIN**2)) / 2
    assert_close(lib.energy(INERTIA, end), energy, 1e-4)
    assert_close(place, PLACE + np.outer(dt * steps, ATTITUDE @ VELOCITY), 1e-3)
