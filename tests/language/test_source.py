import pytest

from graticule_language.source import LineIndex, decode

TEXT = "aé😀b\r\nc\fd\u2028e\rf\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_decoding_drops_only_the_byte_order_mark(encoding):
    assert decode(TEXT.encode(encoding)) == TEXT


def test_bad_bytes_are_replaced():
    assert decode(b"a\xffb") == "a\ufffdb"
    assert decode(b"\xfe\xff\x00a\x00") == "a\ufffd"


def test_only_line_feeds_and_carriage_returns_end_a_line():
    index = LineIndex(TEXT)
    assert [index.line(n) for n in range(index.line_count)] == ["aé😀b", "c\fd\u2028e", "f", ""]


@pytest.mark.parametrize(("encoding", "column"), [("utf-32", 3), ("utf-16", 4), ("utf-8", 7)])
def test_columns(encoding, column):
    index = LineIndex(TEXT)
    assert index.position(TEXT.index("b"), encoding) == (0, column)
    assert index.offset(0, column - 1, encoding) == TEXT.index("😀")
    inside_line_break = TEXT.index("\n")
    for offset in set(range(len(TEXT) + 1)) - {inside_line_break}:
        assert index.offset(*index.position(offset, encoding), encoding) == offset


def test_positions_out_of_range_are_clamped():
    index = LineIndex(TEXT)
    assert [index.offset(*at) for at in [(-1, 2), (0, -1), (0, 99), (9, 0)]] == [0, 0, 4, len(TEXT)]
    assert [index.position(at) for at in (-5, 5, 99)] == [(0, 0), (0, 4), (3, 0)]
