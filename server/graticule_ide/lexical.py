"""Small questions about source text that need no parse."""

import re

from graticule_language.syntax.lexer import NAME, tokenize

COMMENT = re.compile(r"//[^\r\n]*")


def is_name(text: str) -> bool:
    first = tokenize(text)[0]
    return (first.kind, first.text) == (NAME, text)


def on_one_line(source: str) -> str:
    """Without its comments, or the commas that end its broken lists."""
    written = " ".join(re.sub(r'("[^"\r\n]*")|//[^\r\n]*', r"\1", source).split())
    return written.replace("( ", "(").replace(", )", ")").replace(" )", ")")


def is_part_of(name: str, whole: str) -> bool:
    """Whether it names that node, one of its replicas or a node inside them."""
    return name == whole or name.startswith((f"{whole}[", f"{whole}."))
