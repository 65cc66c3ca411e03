"""Splitting near an edit gives what splitting the whole file gives."""

import random
from pathlib import Path

import pytest

from graticule_language.syntax.outline import split
from graticule_language.syntax.resplit import resplit

EXAMPLES = Path(__file__).parents[3] / "examples"
PIECES = (
    *("fn", "fn f", "unit", "unit u", "mesh", "use a", ".b", "at (", "in", "test", "x", "="),
    *("\n", "\n", "\n", "\r\n", " ", ";", "}", "{", "(", "//", "///", "/", '"'),
)


@pytest.mark.parametrize("seed", range(6))
def test_after_random_edits(seed):
    chance = random.Random(seed)

    def scraps(most):
        return "".join(chance.choices(PIECES, k=chance.randrange(most)))

    for _ in range(20):
        text = scraps(400) if seed else (EXAMPLES / "motors.grat").read_text("utf-8")
        chunks = split(text)
        for _ in range(100):
            start = chance.randrange(len(text) + 1)
            edited = text[:start] + scraps(4) + text[start + chance.choice((0, 0, 1, 3, 12)) :]
            text, chunks = edited, resplit(text, chunks, edited)
            assert chunks == split(text)
