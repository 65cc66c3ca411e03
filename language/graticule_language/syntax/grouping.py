"""Refuses the groupings of operators that readers disagree about."""

from graticule_language.places import Span
from graticule_language.syntax import tree
from graticule_language.syntax.report import Report

_BLADE_PRODUCTS = frozenset(("^", "&", "|"))
_PRODUCTS = frozenset(("*", "/", "%"))
_COMPARISONS = frozenset(("==", "!=", "<", "<=", ">", ">="))


def refuse_ambiguity(report: Report, whole: tree.Binary) -> bool:
    """Reports an operation whose left operand needs parentheses, and says whether it did."""
    left = whole.left
    if not isinstance(left, tree.Binary):
        return False
    first, second = left.operator.text, whole.operator.text
    both_ways = (left.span, Span(left.right.span.start, whole.span.end))
    if first != second and first in _BLADE_PRODUCTS and second in _BLADE_PRODUCTS:
        message = f"`{first}` and `{second}` cannot be mixed without parentheses"
    elif first in _PRODUCTS and second == ">>":
        message = f"the product {report.quote(left.span)} needs parentheses to the left of `>>`"
    elif first in _COMPARISONS and second in _COMPARISONS:
        _refuse_chain(report, whole, left)
        return True
    else:
        return False
    report.error(
        whole.span,
        message,
        "say which operation comes first",
        *map(report.parenthesise, both_ways),
        labels=_operators(left, whole),
    )
    return True


def _refuse_chain(report: Report, whole: tree.Binary, left: tree.Binary) -> None:
    middle = left.right.span
    joined = f"{left.span.of(report.text)} and {Span(middle.start, whole.span.end).of(report.text)}"
    report.error(
        whole.span,
        f"comparisons do not chain, as they would in {report.quote(whole.span)}",
        "join two comparisons with `and`",
        report.rewrite(whole.span, joined),
        labels=_operators(left, whole),
    )


def _operators(left: tree.Binary, whole: tree.Binary) -> list[tuple[Span, str]]:
    return [(left.operator.span, "the first operator"), (whole.operator.span, "the second")]
