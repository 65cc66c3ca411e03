"""Skinning against dual quaternion blending, written with quaternions."""

import numpy as np

import graticule
from tests.std import references as ref
from tests.support import EXAMPLES


def product(p, q):
    (u, a), (v, b) = (p[..., :3], p[..., 3:]), (q[..., :3], q[..., 3:])
    return np.concatenate([a * v + b * u + np.cross(u, v), a * b - ref.dot(u, v)[..., None]], -1)


def pure(v):
    return np.insert(v, 3, 0, axis=-1)


def test_a_mesh():
    rng, count, (elbow, wrist) = np.random.default_rng(4), 300, np.radians([70, 250])
    position, normal = rng.normal(size=(2, count, 3))
    bones, weights = rng.integers(0, 3, (count, 2)), rng.uniform(0, 1, (count, 2))

    bend = ref.about(ref.rotation(elbow, [0, 0, 1]), np.array([0.3, 0, 0]))
    turn = ref.quaternion(elbow, [0, 0, 1])
    rotations = np.array([[0, 0, 0, 1], turn, product(turn, ref.quaternion(wrist, [1, 0, 0]))])
    duals = product(pure(np.array([np.zeros(3), bend[:3, 3], bend[:3, 3]])), rotations) / 2
    signed = (weights * np.sign(ref.dot(rotations[bones], rotations[bones[:, :1]])))[..., None]
    real, dual = (signed * rotations[bones]).sum(axis=1), (signed * duals[bones]).sum(axis=1)
    inverse = real * [-1, -1, -1, 1] / ref.dot(real, real)[:, None]

    skin_arm = graticule.load(EXAMPLES / "skinning.grat").skin_arm
    moved = skin_arm(70, 250, {"position": position, "normal": normal}, bones, weights)
    expected = product(product(real, pure(position)) + 2 * dual, inverse)
    ref.assert_close(moved["position"], expected[:, :3])
    ref.assert_close(moved["normal"], product(product(real, pure(normal)), inverse)[:, :3])
