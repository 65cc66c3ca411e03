import random
from functools import partial

import meshio
import numpy as np
import pytest
import trimesh

from graticule_ide.inspection import inspect
from graticule_language import limits
from tests.meshes.shapes import (
    CUBE_FACES,
    CUBE_POINTS,
    CUBE_QUADS,
    CUBE_TETRAHEDRA,
    messages,
    msh,
    obj,
    with_file,
)

RING = trimesh.creation.torus(3, 1, 7, 5)
RING.vertices = RING.vertices.astype(np.float32)
WRITERS = {
    "a.obj": meshio.obj.write,
    "text.STL": partial(meshio.stl.write, binary=False),
    "binary.stl": partial(meshio.stl.write, binary=True),
    "text.ply": partial(meshio.ply.write, binary=False),
    "binary.ply": partial(meshio.ply.write, binary=True),
    **{
        f"{version}-{binary}.msh": partial(meshio.gmsh.write, fmt_version=version, binary=binary)
        for version in ("2.2", "4.1")
        for binary in (False, True)
    },
}
CUBE = {"vertices": 8, "faces": 12, "area": 6, "volume": 1}
PLY = """ply
format {} 1.0
comment made by hand
element vertex 8
property uchar red
property short x
property short y
property short z
element face 7
property list uchar ushort vertex_index
property float quality
element edge 1
property int vertex1
end_header
"""
MIXED = [*CUBE_QUADS[:5], *CUBE_FACES[-2:]]


def measures(name, contents, clauses="require closed;"):
    source = with_file(name, contents, clauses)
    assert source.diagnostics() == []
    data = inspect(source.db, source.declaration("part")).data
    return {key: data[key] for key in CUBE}


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("meshes")
    for name, write in WRITERS.items():
        cells = [("triangle", np.array(RING.faces, np.int32))]
        write(folder / name, meshio.Mesh(np.array(RING.vertices), cells))
    files = {name: (folder / name).read_bytes() for name in WRITERS}
    return files | {f"peer.{kind}": RING.export(file_type=kind) for kind in ("ply", "stl")}


def test_what_meshio_and_trimesh_write_measures_as_trimesh_says(written):
    expected = {"vertices": 35, "faces": 70, "area": RING.area * 4e-6, "volume": RING.volume * 8e-9}
    for name, contents in written.items():
        assert measures(name, contents, "scale = 2[mm];") == pytest.approx(expected, 1e-12, 0), name


def test_a_byte_order_mark_and_carriage_returns_change_nothing(written):
    for name in ("a.obj", "text.STL", "text.ply", "2.2-False.msh", "4.1-False.msh"):
        windows = b"\xef\xbb\xbf" + written[name].replace(b"\n", b"\r\n")
        assert measures(name, windows) == measures(name, written[name])


def test_text_may_be_in_utf_16(written):
    for name in ("a.obj", "text.STL", "text.ply", "4.1-False.msh"):
        for encoding in ("utf-16", "utf-16-be"):
            wide = written[name].decode().encode(encoding)
            assert measures(name, wide) == measures(name, written[name])


@pytest.mark.parametrize("header", [b"\0", b"a\0", b"\xff\xfe", b"solid\0"])
def test_a_binary_header_is_not_taken_for_wide_text(written, header):
    plain = written["binary.stl"]
    assert measures("a.stl", header.ljust(80) + plain[80:]) == measures("a.stl", plain)


@pytest.mark.parametrize("line", ["V 9 9 9", "v\u00a09 9 9", "v,9,9,9", "\u200bv 9 9 9"])
def test_a_spoilt_obj_vertex_is_not_passed_over(line):
    (message,) = messages("a.obj", f"{line}\n".encode() + obj(CUBE_POINTS, CUBE_FACES))
    assert "line 1" in message
    assert "plain space" in message


def test_a_damaged_file_never_breaks_the_checker_or_prints(written, capfd, recwarn):
    chance = random.Random(0)
    for name, whole in written.items():
        cut = whole[: chance.randrange(len(whole) * 2 // 3, len(whole) - 20)]
        assert set(with_file(name, cut).codes()) == {"mesh-topology"}, name
        for _ in range(12):
            at = chance.randrange(chance.choice([250, len(whole)]))
            junk = chance.choice([b"-", b"9" * 19, b"\xff", b"\n", b" nan ", b".5", b"\x7f"])
            codes = with_file(name, whole[:at] + junk + whole[at + 1 :]).codes()
            assert set(codes) <= {"mesh-topology"}, (name, at, junk)
    assert (capfd.readouterr(), list(recwarn)) == (("", ""), [])


def test_obj_corners_may_have_textures_and_normals_or_count_back():
    text = obj(CUBE_POINTS, []).replace(b"\n", b" 1 0.5 0.5 # coloured\n") + b"\nvt 0 0\nvn 0 0 1\n"
    forms = ["{}/1/1", "{}//1", "{}/1", "{} \\\n"]
    for number, quad in enumerate(CUBE_QUADS):
        corners = (forms[number % 4].format(each + 1 if number % 2 else each - 8) for each in quad)
        text += f"g caf\xe9\nf {' '.join(corners)}\n".encode("latin-1")
    assert measures("a.obj", text) == CUBE


@pytest.mark.parametrize("start", range(7))
def test_a_concave_polygon_is_split_within_its_outline(start):
    outline = [(0, 0), (1, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0, 2)]
    points = [(x, y, z) for z in (0, 1) for x, y in outline]
    ring = np.roll(range(7), start)
    walls = [(n, (n + 1) % 7, (n + 1) % 7 + 7, n + 7) for n in range(7)]
    found = measures("a.obj", obj(points, [ring[::-1], ring + 7, *walls]))
    assert (found["area"], found["volume"]) == pytest.approx((14, 3))


def test_ply_may_mix_polygons_and_hold_other_things():
    rows = [(200, *each) for each in CUBE_POINTS] + [(len(f), *f, 0.5) for f in MIXED] + [(1,)]
    text = PLY.format("ascii") + "\n".join(" ".join(map(str, row)) for row in rows)
    assert measures("a.ply", text.encode()) == CUBE
    big = PLY.format("binary_big_endian").encode()
    big += b"".join(b"\xc8" + np.array(each, ">i2").tobytes() for each in CUBE_POINTS)
    big += b"".join(bytes([len(f)]) + np.array(f, ">u2").tobytes() + bytes(4) for f in MIXED)
    assert measures("a.ply", big + bytes(4)) == CUBE


def test_a_binary_stl_may_start_like_text(written):
    whole = written["binary.stl"]
    assert measures("a.stl", b"solid" + whole[5:]) == measures("a.stl", whole)


@pytest.mark.parametrize("binary", [False, True])
def test_gmsh_elements_that_mark_a_boundary_are_left_out(tmp_path, binary):
    cells = [("line", [(0, 1)]), ("triangle", CUBE_FACES[:3]), ("tetra", CUBE_TETRAHEDRA)]
    solid = meshio.Mesh(np.array(CUBE_POINTS, float), cells)
    meshio.gmsh.write(tmp_path / "a.msh", solid, "2.2", binary)
    assert measures("a.msh", (tmp_path / "a.msh").read_bytes()) == CUBE


def test_an_open_surface_has_no_volume():
    assert measures("a.obj", obj(CUBE_POINTS, CUBE_FACES[2:]), "")["volume"] is None


@pytest.mark.parametrize(
    ("name", "contents", "cause"),
    [
        ("a.obj", b"", "it is empty"),
        ("a.obj", b"<html>", "it has no faces"),
        ("a.obj", b"v 0 0 0\nv 1 `x`", "line 2, `v 1 ?x?`, is not a vertex"),
        ("a.obj", obj(CUBE_POINTS, [(0, 1, 8)]), "face 1 names vertex 9, but there are only"),
        ("a.obj", obj(CUBE_POINTS, [(0, 1)]), "face 1 has only 2 corners"),
        ("a.obj", obj([(0, 0, np.nan)] * 3, [(0, 1, 2)]), "vertex 1 has the coordinate nan"),
        ("a.stl", bytes(80) + b"\x02\0\0\0" + bytes(60), "promises 2 faces, but it holds 1"),
        ("a.stl", b"version https://git-lfs.github.com/spec/v1", "Git LFS"),
        ("a.ply", PLY.replace(" 8", " 999999999999").format("ascii").encode(), "`vertex` elements"),
        ("a.msh", msh(CUBE_POINTS, [(0, 1, 2, 9)]), "element 501 names node 110"),
        ("a.msh", msh(CUBE_POINTS, [(0, 1, 2, 4)]).replace(b"501 4", b"501 5"), "hexahedra"),
        ("a.step", b"ISO", "ends in `.obj`, `.stl`, `.ply` or `.msh`"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_malformed_file_is_one_diagnostic_on_its_path(name, contents, cause):
    source = with_file(name, contents, rest="fn f() -> real[m] { part.vertices[0][0] }")
    (found,) = source.diagnostics()
    assert (found.code, source.text_at(found.place)) == ("mesh-topology", f'"{name}"')
    assert cause in found.message


def test_a_mesh_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MESH_ELEMENTS", 11)
    assert "12 elements, and the limit is 11" in messages("a.obj", obj(CUBE_POINTS, CUBE_QUADS))[0]


def test_elements_beyond_those_counted_are_not_passed_over():
    ply, count = RING.export(file_type="ply"), len(RING.faces)
    assert messages("a.ply", ply + b"\r\n") == []
    short_ply = ply.replace(b"face %d" % count, b"face %d" % (count - 2))
    count = len(CUBE_TETRAHEDRA)
    short_msh = msh(CUBE_POINTS, CUBE_TETRAHEDRA).replace(b"s\n%d" % count, b"s\n%d" % (count - 1))
    for name, contents in (("a.ply", short_ply), ("a.msh", short_msh)):
        (message,) = messages(name, contents, "")
        assert "more numbers than its header promises" in message


@pytest.mark.parametrize(
    ("comment", "unit"),
    [
        ("File units = Millimeters", "mm"),
        ("This file uses inches as units", "inch"),
        ("UNITS=CM", "cm"),
    ],
)
def test_a_unit_that_the_file_states_is_not_ignored_in_silence(comment, unit):
    contents = f"# {comment}\n".encode() + obj(CUBE_POINTS, CUBE_FACES)
    assert messages("a.obj", contents) == [
        f"`a.obj` says that it is in {unit}, but it is read in metres"
    ]
    assert messages("a.obj", contents, "scale = 1[m];") == []
