"""`std.pga3` against vectors and 4×4 matrices, and against kingdon."""

import numpy as np
import pytest
from kingdon import Algebra

from graticule_analysis.ir.cost import cost
from tests.std import references as ref
from tests.std.references import along, assert_close, dot, length, unit
from tests.support import Source

COUNT = 50
MOTOR_BLADES = ("e", "e01", "e02", "e03", "e12", "e13", "e23", "e0123")


@pytest.fixture
def vectors(rng):
    return lambda count: rng.normal(size=(count, COUNT, 3))


def bivector(main, ideal):
    """The stored form of `main` in e23, e31 and e12 plus `ideal` in e01, e02 and e03."""
    return np.concatenate([ideal, main[..., ::-1] * [1, -1, 1]], axis=-1)


def line(point, direction):
    return bivector(direction, np.cross(point, direction))


def plane(point, normal):
    return np.concatenate([-dot(point, normal)[..., None], normal], axis=-1)


def screw_matrix(angle, slide, point, direction):
    matrix = ref.about(ref.rotation(angle, direction), point)
    matrix[..., :3, 3] += slide[..., None] * unit(direction)
    return matrix


def random_screws(rng):
    return *rng.uniform(-3.1, 3.1, (2, COUNT)), *rng.normal(size=(2, COUNT, 3))


def motors_and_matrices(lib, rng):
    angle, slide, point, direction = screw = random_screws(rng)
    return lib.screw(angle, slide, line(point, direction)), screw_matrix(*screw)


def test_planes_and_lines(lib, vectors):
    a, b, c = vectors(3)
    assert_close(lib.line(a, b), line(a, unit(b)))
    assert_close(lib.line_through(a, b), line(a, unit(b - a)))
    assert_close(lib.plane_through(a, b, c), plane(a, unit(np.cross(b - a, c - a))))


def test_distances(lib, vectors):
    p, a, n = vectors(3)
    assert_close(lib.distance(p, a), length(p - a))
    assert_close(lib.distance_to_plane(p, plane(a, n)), dot(p - a, unit(n)))
    assert_close(lib.distance_to_line(p, line(a, n)), length(np.cross(p - a, unit(n))))


def test_angles(lib, vectors):
    a, u, b, v = vectors(4)
    expected = np.arccos(dot(unit(u), unit(v)))
    assert_close(lib.plane_angle(plane(a, u), plane(b, v)), expected)
    assert_close(lib.line_angle(line(a, u), line(b, v)), expected)
    assert_close(lib.direction_angle(u, v), expected)
    grazing = np.arcsin(abs(dot(unit(u), unit(v))))
    assert_close(lib.line_plane_angle(line(a, u), plane(b, v)), np.stack([grazing, grazing]))
    assert_close(lib.ray_angles(u, line(b, v), plane(b, v)), np.stack([expected, grazing]))


@pytest.mark.parametrize(
    "call", ["angle(p, l)", "motor_between(p, e1)", "motor_between(l, p)", "motor_between(m, m)"]
)
def test_operands_of_the_wrong_kind_are_refused(call):
    source = Source(f"use std.pga3; fn f(p: Point, l: Line, m: Motor) {{ {call} }}")
    assert source.codes() == ["grade-mismatch"]


def test_centroid_of_a_cloud(lib, rng):
    points = rng.normal(size=(3, 256, 3))
    assert_close(lib.cloud_centre(points), points.mean(axis=1))


def test_area_and_volume(lib, vectors):
    a, b, c, d = vectors(4)
    assert_close(lib.area(a, b, c), length(np.cross(b - a, c - a)) / 2)
    assert_close(lib.volume(a, b, c, d), np.linalg.det(np.stack([b - a, c - a, d - a], 1)) / 6)


def test_projections(lib, vectors):
    p, d, a, n = vectors(4)
    foot = p - along(p - a, n)
    assert_close(lib.project_point_on_plane(p, plane(a, n)), foot)
    assert_close(lib.project_point_on_line(p, line(a, n)), a + along(p - a, n))
    assert_close(lib.project_line_on_plane(line(p, d), plane(a, n)), line(foot, d - along(d, n)))
    assert_close(lib.project_line_on_point(line(a, d), p), line(p, d))
    assert_close(lib.project_plane_on_point(plane(a, n), p), plane(p, n))


def test_reflections(lib, vectors):
    p, d, a, n = vectors(4)
    mirror, image, bounced = plane(a, n), p - 2 * along(p - a, n), d - 2 * along(d, n)
    assert_close(lib.reflect_point(p, mirror), image)
    assert_close(lib.reflect_direction(d, mirror), bounced)
    assert_close(lib.reflect_line(line(p, d), mirror), line(image, bounced))
    assert_close(lib.reflect_plane(plane(p, d), mirror), plane(image, bounced))


def test_motor_between(lib, vectors):
    a, u, b, v = vectors(4)
    assert_close(lib.between_planes(plane(a, unit(u)), plane(b, v)), plane(b, unit(v)))
    assert_close(lib.between_lines(line(a, unit(u)), line(b, v)), line(b, unit(v)))


@pytest.mark.parametrize("tilt", [0, 1e-9, 1e-3, 0.03])
def test_motor_between_opposites(lib, vectors, tilt):
    a, u, b, noise = vectors(4)
    u[:3] = np.eye(3)
    v = tilt * noise - 0.3 * u
    assert_close(lib.between_planes(plane(a, unit(u)), plane(b, v)), plane(b, unit(v)), 1e-9)
    assert_close(lib.between_lines(line(a, unit(u)), line(b, v)), line(b, unit(v)), 1e-9)


def test_screws_and_rotors_have_the_textbook_matrices(lib, rng):
    motors, matrices = motors_and_matrices(lib, rng)
    assert_close(lib.to_matrix(motors), matrices[:, :3])
    assert_close(lib.translation(motors), matrices[:, :3, 3])
    angle, _, point, direction = random_screws(rng)
    turned = lib.to_matrix(lib.rotor(angle, line(point, direction)))
    assert_close(turned, ref.about(ref.rotation(angle, direction), point)[:, :3])


def test_a_motor_and_its_matrix_agree_in_kingdon(lib, rng):
    _, matrices = motors_and_matrices(lib, rng)
    algebra, p = Algebra(3, 0, 1), rng.normal(size=(COUNT, 3))
    motor = algebra.multivector(
        **dict(zip(MOTOR_BLADES, lib.from_matrix(matrices[:, :3]).T, strict=True))
    )
    point = algebra.multivector(e023=-p[:, 0], e013=p[:, 1], e012=-p[:, 2], e123=np.ones(COUNT))
    moved = motor * point * ~motor
    assert_close(np.stack([-moved.e023, moved.e013, -moved.e012], -1), ref.transformed(matrices, p))


def test_to_matrix_costs_no_more_than_the_best_known():
    count = cost(Source("use std.pga3;").code("to_matrix"))
    assert (count.mul, count.div, count.other) == (25, 0, 0)
    assert count.add <= 21


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-14), (np.float32, 3e-6)])
def test_from_matrix_takes_every_rotation(lib, rng, dtype, tolerance):
    angles, axes = ref.hard_rotations(rng)
    matrices = ref.homogeneous(ref.rotation(angles, axes), rng.normal(size=axes.shape))[:, :3]
    motors = lib.from_matrix(matrices.astype(dtype))
    assert (motors[:, 0] >= 0).all()
    assert_close(lib.to_matrix(motors), matrices, tolerance)


def test_quaternions(lib, rng):
    angles, axes = ref.hard_rotations(rng)
    expected = ref.quaternion(angles, axes)
    motors = lib.rotor(angles, line(np.zeros(3), axes))
    assert_close(lib.from_quaternion(3 * expected), motors)
    off_centre = lib.rotor(angles, line(rng.normal(size=axes.shape), axes))
    assert_close(lib.to_quaternion(off_centre), expected)


def test_interpolation_follows_the_screw_whatever_the_signs(lib, rng):
    start, start_matrix = motors_and_matrices(lib, rng)
    angle, slide, point, direction = random_screws(rng)
    angle[:3] = 0, 1e-9, 1e-4
    end = lib.from_matrix((start_matrix @ screw_matrix(angle, slide, point, direction))[:, :3])
    t = rng.uniform(-0.5, 1.5, COUNT)
    expected = start_matrix @ screw_matrix(t * angle, t * slide, point, direction)
    for sign in (1, -1):
        assert_close(lib.to_matrix(lib.interpolate(start, sign * end, t)), expected[:, :3])


def test_a_blend_about_one_axis_has_the_mean_half_angle(lib, rng, vectors):
    point, direction = vectors(2)
    angles, weights = rng.uniform(0, 3, (2, COUNT, 3))
    motors = lib.rotor(angles, line(point, direction)[:, None]) * rng.choice([-1, 1], (COUNT, 3, 1))
    mean = 2 * np.angle(dot(weights, np.exp(0.5j * angles)))
    expected = ref.about(ref.rotation(mean, direction), point)
    assert_close(lib.to_matrix(lib.blend_three(motors, weights)), expected[:, :3])


def test_inertia(lib, rng, vectors):
    spin, velocity = vectors(2)
    mass, moments = rng.uniform(1, 5, COUNT), rng.uniform(1, 2, (COUNT, 3))
    inertia = {"mass": mass, "moments": moments}
    twist, momentum = bivector(spin, velocity), bivector(mass[:, None] * velocity, moments * spin)
    assert_close(lib.inertia_map(inertia, twist), momentum)
    assert_close(lib.inverse_inertia_map(inertia, momentum), twist)
    energy = (mass * dot(velocity, velocity) + dot(moments, spin**2)) / 2
    assert_close(lib.kinetic_energy(inertia, twist), energy)


@pytest.mark.parametrize(
    "mistake",
    [
        "fn f(i: Inertia, p: Momentum) { inertia_map(i, p) }",
        "fn f(i: Inertia, t: Twist) { inverse_inertia_map(i, t) }",
        "fn f(p: Momentum, w: Wrench) { p + w }",
        "fn f(p: Point) { p + direction(1[N], 0, 0) }",
        "fn f(p: Point) { rotor(1[m], Z_AXIS) }",
    ],
)
def test_units_catch_mistakes(mistake):
    assert Source(f"use std.pga3; {mistake}").codes() == ["dimension-mismatch"]
