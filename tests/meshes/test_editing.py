import json
import subprocess
import sys

import pytest

import graticule
from graticule_backends.exploration.sources import Sources
from graticule_ide.completion import complete
from graticule_ide.hover import hover
from graticule_ide.navigation.rename import rename
from graticule_ide.navigation.rename_checks import RenameError
from graticule_ide.workspace import Workspace
from graticule_language.elaborate.meshes import mesh_files
from tests.ide.fixture import project
from tests.meshes.shapes import CUBE_FACES, CUBE_POINTS, obj

PROGRAM = """mesh part { file = "parts/../cube.obj"; scale = 1[mm]; require closed; }
fn top() -> real[mm] { part.vertices[7][2] }
"""
INLINE = f"mesh part {{ vertices = {CUBE_POINTS}; triangles = {CUBE_FACES}; scale = 1[mm]; }}\n"


@pytest.fixture
def main(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "cube.obj").write_bytes(obj(CUBE_POINTS, CUBE_FACES))
    (tmp_path / "main.grat").write_text(PROGRAM)
    return tmp_path / "main.grat"


@pytest.mark.parametrize("text", [PROGRAM, INLINE], ids=["file", "inline"])
def test_edits_neither_read_nor_check_a_mesh_again(main, text):
    workspace = Workspace()
    for old, new in [
        ("", ""),
        ("mesh", "\n/// A\nmesh"),
        ("1[mm]", "2["),
        ("2[", "2[in]"),
        ("part ", "p "),
    ]:
        text = text.replace(old, new, 1)
        workspace.change(main, text)
        workspace.check(main)
    assert (workspace.db.executions["shape_of"], workspace.db.executions["mesh_defects"]) == (1, 1)


def test_a_file_that_changes_vanishes_or_returns_is_read_again(main):
    workspace, file = Workspace(), main.with_name("cube.obj")
    assert workspace.check(main) == ()
    file.write_bytes(obj(CUBE_POINTS, CUBE_FACES[1:]))
    assert workspace.refresh()
    assert ["hole" in each.message for each in workspace.check(main)] == [True]
    file.unlink()
    file.mkdir()
    assert ["not a regular file" in each.message for each in workspace.check(main)] == [True]
    file.rmdir()
    assert ["no such file" in each.message for each in Workspace().check(main)] == [True]
    file.write_bytes(obj(CUBE_POINTS, CUBE_FACES))
    assert workspace.check(main) == ()
    assert not workspace.refresh()


def test_the_python_cache_follows_the_file_and_a_library_keeps_what_it_loaded(main):
    graticule.load(main)
    cached = graticule.load(main)
    main.with_name("cube.obj").write_bytes(
        obj([(x, y, 2 * z) for x, y, z in CUBE_POINTS], CUBE_FACES)
    )
    assert (cached.top(), graticule.load(main).top(), graticule.load(main).top()) == (1, 2, 2)


def test_a_worker_of_a_sweep_is_given_the_file(main):
    workspace = Workspace()
    sent = json.dumps(Sources.gather(workspace.db, workspace.load(main), "s").to_json())
    db, root = Sources.from_json(json.loads(sent)).open()
    assert list(mesh_files(db, root).values()) == [obj(CUBE_POINTS, CUBE_FACES)]


@pytest.mark.slow
def test_numpy_waits_for_a_mesh_that_can_be_read(main):
    main.with_name("cube.obj").unlink()
    script = (
        "import sys; from graticule_ide.workspace import Workspace;"
        "print(len(Workspace().check(sys.argv[1])), 'numpy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script, main], text=True) == "1 False\n"


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("const N = pa$0rt.vertex_count;", "Area: 6[mm^2]"),
        ("const N = part.vertex_$0count;", "Value: 8"),
        ("fn f(m: part) { m.vert$0ices }", "[[real[mm]; 3]; 8]"),
        ("mesh b { sc$0ale = 1[m]; }", "coordinate of 1"),
        ("mesh b { require clo$0sed; }", "no holes"),
    ],
)
def test_hover(text, shown):
    found = project(INLINE + text)
    assert shown in hover(found.db, found.file, found.offset).page.markdown.replace("\\", "")


@pytest.mark.parametrize(
    ("text", "offered", "withheld"),
    [
        ("mesh b { scale = 1[m]; $0 }", "file", "scale"),
        ("mesh b { require $0 }", "closed", "sqrt"),
        ("fn f() { part.$0 }", "triangle_count", "tetrahedra"),
        ("fn f() { pa$0 }", "part", "closed"),
    ],
)
def test_completion(text, offered, withheld):
    found = project(INLINE + text)
    labels = [each.label for each in complete(found.workspace, found.file, found.offset).items]
    assert offered in labels
    assert withheld not in labels


def test_a_mesh_can_be_renamed_and_its_members_cannot(main):
    workspace = Workspace()
    file = workspace.load(main)
    assert len(rename(workspace, file, PROGRAM.index("part"), "cube").edits) == 2
    with pytest.raises(RenameError, match="every mesh has it"):
        rename(workspace, file, PROGRAM.index("vertices"), "points")
