import pytest

from graticule_backends.exploration.ranges import RangeError, expand, substituted


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("grid(2..=3, 4..6)", ["grid(2, 4)", "grid(2, 5)", "grid(3, 4)", "grid(3, 5)"]),
        ("2, 4,8 , 3..=4", ["2", "4", "8", "3"]),
        ("-1..=1", ["-1", "0", "1"]),
        ("1_000..1_002", ["1000", "1001"]),
        ("1..=2[KiB], 0.5[MiB]", ["1[KiB]", "2[KiB]", "0.5[MiB]"]),
        ("tree(a, 2, levels = 1..3)", ["tree(a, 2, levels = 1)", "tree(a, 2, levels = 2)"]),
        ("f([i for i in 0..4], 1..3)", ["f([i for i in 0..4], 1)", "f([i for i in 0..4], 2)"]),
        ("[0; 3], (1, 2) // and, no; more", ["[0; 3]", "(1, 2)"]),
    ],
)
def test_expansion(text, values):
    assert expand(text) == values


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "column 1: a value is missing"),
        ("2,,3", "column 3: a value is missing"),
        ("grid(3..3, 1)", "column 6: the range `3..3` is empty"),
        ("grid(N..4, 1)", "column 7: a range is between two whole numbers"),
        ("0.5..2", "whole numbers"),
        ("2 * 1..4", "whole numbers"),
        ("1..", "whole numbers"),
        ("1.." + "9" * 5000, "whole numbers"),
        ("0..99999999999999999999", "more than 10,000"),
        ("grid(1..=101, 1..=100)", "more than 10,000"),
        ("grid(10..=20, 2", "column"),
        ("grid(2, 2); slots = 4", "column"),
        ("1; const other = 2", "column"),
        ("grid(2, 2))", "column"),
    ],
)
def test_mistakes(text, message):
    with pytest.raises(RangeError) as raised:
        expand(text)
    assert message in str(raised.value)


def test_a_name_is_replaced_only_where_it_is_a_value():
    assert substituted("n(m.n, n = n)", {"n": "3"}) == "n(m.n, n = 3)"
    assert substituted("grid(2 * n, n)", {"n": "1 + 1"}) == "grid(2 * (1 + 1), (1 + 1))"
