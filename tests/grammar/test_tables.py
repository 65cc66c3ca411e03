import logging
import stat

import lark
import pytest

from graticule_grammar import compiler, grammar_text
from graticule_grammar.tables import load_tables, tables


def conflicts(grammar, caplog):
    with caplog.at_level(logging.WARNING, logger=lark.logger.name):
        lark.Lark(grammar, parser="lalr", lexer="basic", debug=True)
    return [message for message in caplog.messages if "conflict" in message]


def test_the_grammar_has_no_conflict(caplog):
    assert conflicts(grammar_text(), caplog) == []
    assert conflicts('start: start "+" start | "x"', caplog)


@pytest.fixture
def compilations(monkeypatch):
    compiled, grammars = tables(), []
    monkeypatch.setattr(compiler, "compile_grammar", lambda text: grammars.append(text) or compiled)
    return grammars


def test_the_cache_is_private_and_saves_compiling(tmp_path, compilations):
    folder = tmp_path / "cache"
    assert load_tables(folder) == load_tables(folder) == tables()
    assert len(compilations) == 1
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-9], lambda data: data.replace(b"17", b"18")]
)
def test_a_damaged_cache_is_replaced(tmp_path, compilations, damage):
    load_tables(tmp_path)
    (file,) = tmp_path.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert load_tables(tmp_path) == load_tables(tmp_path) == tables()
    assert len(compilations) == 2


def test_an_unwritable_cache_is_harmless(tmp_path, compilations):
    (tmp_path / "file").touch()
    assert load_tables(tmp_path / "file" / "cache") == tables()
