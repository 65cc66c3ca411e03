"""Writes terms and declarations in SMT-LIB2."""

from collections.abc import Iterable

from graticule_language.algebra.polynomial import Rational


def integer(value: int) -> str:
    return f"(- {-value})" if value < 0 else str(value)


def real(value: Rational | float) -> str:
    """Exactly, as a term of sort Real."""
    numerator, denominator = value.as_integer_ratio()
    size = f"{abs(numerator)}.0"
    if denominator != 1:
        size = f"(/ {size} {denominator}.0)"
    return f"(- {size})" if numerator < 0 else size


def every(formulas: Iterable[str]) -> str:
    return _joined("and", formulas, "true")


def some(formulas: Iterable[str]) -> str:
    return _joined("or", formulas, "false")


def some_nonzero(reals: Iterable[str]) -> str:
    return some(f"(not (= {each} 0.0))" for each in reals)


def int_sum(terms: Iterable[int | str]) -> str:
    return _joined("+", map(str, terms), "0")


def real_sum(terms: Iterable[str]) -> str:
    return _joined("+", terms, "0.0")


def real_product(factors: Iterable[str]) -> str:
    return _joined("*", factors, "1.0")


def declaration(name: str, sort: str) -> str:
    return f"(declare-const {name} {sort})"


def declared(names: Iterable[str], sort: str) -> str:
    return "\n".join(declaration(name, sort) for name in names)


def definition(name: str, sort: str, term: str) -> str:
    return f"(define-fun {name} () {sort} {term})"


def _joined(operator: str, operands: Iterable[str], empty: str) -> str:
    """The standard wants at least two operands. `empty` is the operator's value on none."""
    listed = list(operands)
    if len(listed) > 1:
        return f"({operator} {' '.join(listed)})"
    return listed[0] if listed else empty
