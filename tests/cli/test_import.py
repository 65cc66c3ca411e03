"""`graticule import`, and `--emit nir` on the way there."""

from pathlib import Path

import nir
import numpy as np
import pytest

from tests.nir_peer import written


def layer(size, name="cells"):
    ones = np.ones(size)
    nodes = {
        "fc": nir.Linear(np.linspace(0.5, 1, size * size).reshape(size, size)),
        name: nir.LIF(0.01 * ones, 100 * ones, 0 * ones, ones),
    }
    return written(nir.NIRGraph(nodes, [("fc", name)]))


def test_an_example_goes_out_and_comes_back_formatted(graticule):
    built = graticule(
        "build examples/coincidence.grat detector --target reference --emit nir -o out"
    )
    assert "NIR cannot hold the coincidence detector" in built.out + built.err
    printed = graticule("import out/detector.nir")
    assert (printed.status, printed.err) == (0, "")
    assert graticule("fmt --check back.grat", {"back.grat": printed.out}).status == 0
    assert graticule("check back.grat --format json").codes == []


def test_large_arrays_go_to_files_that_the_next_import_replaces(graticule):
    files = {"big.nir": layer(150), "small.nir": layer(2)}
    assert graticule("import big.nir --format json", files).codes == ["limit-exceeded"]
    made = graticule("import big.nir -o net.grat --format json").json
    assert made["arrays"] == ["net_arrays/fc_weight.npy"]
    assert made["diagnostics"] == []
    assert "--pulse" in made["notes"][-1]
    assert "--pulse" not in graticule("import small.nir -o net.grat --pulse 0.1ms").err
    assert not Path(made["arrays"][0]).exists()


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("import model.nir -o net.grat", "has changed since it was imported"),
        ("build net.grat model --target reference -o net_arrays", "holds the arrays of net.grat"),
        ("prove net.grat --emit net_arrays", "holds the arrays of net.grat"),
        ("run user.grat one -o net_arrays/fc_weight.npy", "would replace the input"),
    ],
)
def test_retrained_weights_are_kept(graticule, command, words):
    files = {"model.nir": layer(8), "user.grat": "use net;\nfn one() -> int { 1 }\n"}
    graticule("import model.nir -o net.grat", files)
    np.save(weights := "net_arrays/fc_weight.npy", np.eye(8))
    refused = graticule(command)
    assert (refused.status, words in refused.err) == (2, True)
    assert (np.load(weights) == np.eye(8)).all()
    assert graticule("import model.nir -o net.grat --force").status == 0
    assert np.load(weights).all()


def test_the_users_own_file_is_kept(graticule):
    files = {"model.nir": layer(2), "net.grat": "// mine\n"}
    assert graticule("import model.nir -o net.grat", files).status == 2
    assert Path("net.grat").read_text() == "// mine\n"
    assert graticule("import model.nir -o net.grat --force").status == 0


def test_a_name_cannot_become_code(graticule):
    outcome = graticule("import fn.nir --format json", {"fn.nir": layer(2, 'x"; }\nfn')})
    assert outcome.codes == []
    assert "population x_fn[2]" in outcome.json["source"]


def test_other_files_are_refused(graticule):
    outcome = graticule("import model.nir", {"model.nir": "text"})
    assert outcome.status == 1
    assert "not in the HDF5 format" in outcome.err
    assert graticule("import missing.nir").status == 2
    assert "graticule chip import" in graticule("import board.dts").err
