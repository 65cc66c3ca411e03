"""The Lark grammar, the one definition of the syntax."""

from pathlib import Path

# Never names. Every other keyword is one only where it starts a clause.
RESERVED = frozenset(
    ("let", "var", "for", "in", "while", "loop", "if", "else", "and", "or", "not", "true", "false")
)


def grammar_text() -> str:
    return Path(__file__).with_name("graticule.lark").read_text(encoding="utf-8")
