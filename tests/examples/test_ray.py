"""Rays against the linear equations `from + t * along = a + u * (b - a) + v * (c - a)`."""

import numpy as np

import graticule
from tests.std.references import assert_close, length
from tests.support import EXAMPLES


def test_hits_and_misses():
    origin, along, a, b, c = np.random.default_rng(2).normal(size=(5, 5000, 3))
    matrix = np.stack([-along, b - a, c - a], axis=-1)
    t, u, v = np.linalg.solve(matrix, (origin - a)[..., None])[..., 0].T
    weights = np.stack([1 - u - v, u, v], axis=-1)
    hits = (t >= 0) & (weights >= 0).all(axis=-1)
    assert hits.sum() > 100

    cast = graticule.load(EXAMPLES / "ray.grat").cast
    present, hit = cast({"from": origin, "along": along}, np.stack([a, b, c], axis=1))
    assert (present == hits).all()
    assert_close(hit["at"][hits], (origin + t[:, None] * along)[hits])
    assert_close(hit["distance"][hits], (t * length(along))[hits])
    assert_close(hit["weights"][hits], weights[hits])


def test_a_ray_in_the_triangles_plane_that_passes_beside_it_misses():
    triangles = np.random.default_rng(0).normal(size=(1000, 3, 3))
    a, b, c = triangles.transpose(1, 0, 2)
    ray = {"from": a + 3 * (b - a) + 3 * (c - a), "along": b - c}
    present, _ = graticule.load(EXAMPLES / "ray.grat").cast(ray, triangles)
    assert not present.any()
