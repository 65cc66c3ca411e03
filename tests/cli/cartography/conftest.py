import pytest

from graticule_ide.workspace import Workspace
from graticule_language import modules
from graticule_language.elaborate.chips import chip
from graticule_language.format.modules import format_module


@pytest.fixture
def chip_in(tmp_path):
    """The one chip of a source text, which must check cleanly."""

    def read(source, is_formatted=True):
        workspace = Workspace()
        file = workspace.open(tmp_path / "read_back.grat", source)
        assert [each.message for each in workspace.check(file)] == []
        assert not is_formatted or format_module(workspace.db, file).text == source
        (declaration,) = modules.declared_with(workspace.db, file, "chip")
        return chip(workspace.db, declaration)

    return read


@pytest.fixture
def imported(graticule, chip_in):
    """The JSON of an import that succeeds, and its chip's fabric."""

    def run(arguments, files):
        result = graticule(f"chip import {arguments} --format json", files)
        assert result.status == 0, result.out + result.err
        return result.json, chip_in(result.json["source"]).fabric

    return run
