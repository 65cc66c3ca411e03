"""Expands text such as `grid(2..=3, 4), carpet(1)` into the expressions that it stands for."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from graticule_language import limits
from graticule_language.places import Declaration, Span, spliced
from graticule_language.syntax.lexer import NAME, Token, tokenize
from graticule_language.syntax.parser import parse

_OPENERS, _CLOSERS = ("(", "[", "{"), (")", "]", "}")
_BEFORE_RANGE = ("(", "[", ",", "=")
_AFTER_RANGE = (")", "]", ",", "[")  # the last starts a unit
_LONGEST_BOUND = 20
_PREFIX = "const value = "


class RangeError(Exception):
    def __init__(self, offset: int, message: str) -> None:
        super().__init__(f"column {offset + 1}: {message}")
        self.offset, self.message = offset, message


class _Range(NamedTuple):
    span: Span
    values: range


def expand(text: str) -> list[str]:
    """Each once, in order, with the last range changing fastest. Raises RangeError."""
    values: list[str] = []
    for tokens in _items(text):
        ranges = list(_ranges(tokens))
        count = math.prod(each.values.stop - each.values.start for each in ranges)
        if len(values) + count > limits.SWEEP_POINTS:
            raise RangeError(
                tokens[0].start, f"this gives more than {limits.SWEEP_POINTS:,} values"
            )
        whole, spans = Span(tokens[0].start, tokens[-1].end), [each.span for each in ranges]
        _check_syntax(text, whole, spans)
        for chosen in product(*(each.values for each in ranges)):
            values.append(spliced(text, zip(spans, map(str, chosen), strict=True), whole))
    return list(dict.fromkeys(values))


def mentions(text: str, name: str) -> bool:
    return any(each.text == name for each in _names(text))


def substituted(text: str, values: Mapping[str, str]) -> str:
    changes = ((each.span, values[each.text]) for each in _names(text) if each.text in values)
    return spliced(text, ((span, new if new.isalnum() else f"({new})") for span, new in changes))


def _names(text: str) -> Iterator[Token]:
    """Those that stand for values: not a callee, a field or an argument's name."""
    tokens = tokenize(text)
    for at, token in enumerate(tokens[:-1]):
        is_value = tokens[at + 1].text not in ("=", "(") and tokens[at - 1].text != "."
        if token.kind == NAME and is_value:
            yield token


def _items(text: str) -> Iterator[list[Token]]:
    """The tokens between the commas that no bracket holds."""
    *tokens, end = tokenize(text)
    item: list[Token] = []
    depth = 0
    for token in [*tokens, end]:
        depth += (token.text in _OPENERS) - (token.text in _CLOSERS)
        if token is not end and (token.text != "," or depth):
            item.append(token)
        elif not item:
            raise RangeError(token.start, "a value is missing")
        else:
            yield item
            item = []


def _ranges(tokens: Sequence[Token]) -> Iterator[_Range]:
    open_loops = 0
    for at, token in enumerate(tokens):
        if token.text == "for":
            open_loops += 1
        elif token.text in ("..", "..=") and open_loops:
            open_loops -= 1  # a comprehension's range is the language's own
        elif token.text in ("..", "..="):
            yield _range(tokens, at)


def _range(tokens: Sequence[Token], at: int) -> _Range:
    def text(index: int) -> str:
        return tokens[index].text if 0 <= index < len(tokens) else ","

    first, last = at - 1 - (text(at - 2) == "-"), at + 1 + (text(at + 1) == "-")
    bounds = ["".join(map(text, each)) for each in (range(first, at), range(at + 1, last + 1))]
    digits = [each.removeprefix("-").replace("_", "") for each in bounds]
    if not (
        all(each.isascii() and each.isdigit() and len(each) <= _LONGEST_BOUND for each in digits)
        and text(first - 1) in _BEFORE_RANGE
        and text(last + 1) in _AFTER_RANGE
    ):
        raise RangeError(tokens[at].start, "a range is between two whole numbers, as in `2..=6`")
    low, high = (int(each.replace("_", "")) for each in bounds)
    values = range(low, high + (text(at) == "..="))
    if not values:
        raise RangeError(tokens[first].start, f"the range `{text(at).join(bounds)}` is empty")
    return _Range(Span(tokens[first].start, tokens[last].end), values)


def _check_syntax(text: str, whole: Span, ranges: Sequence[Span]) -> None:
    """A number as long as each range stands in for it, so that columns stay true."""
    sample = spliced(text, ((span, "0".rjust(span.end - span.start)) for span in ranges), whole)
    parsed = parse(Declaration("", "value"), f"{_PREFIX}{sample};")
    for diagnostic in parsed.diagnostics:
        offset = min(max(diagnostic.place.span.start - len(_PREFIX), 0), len(sample))
        raise RangeError(whole.start + offset, diagnostic.message)
