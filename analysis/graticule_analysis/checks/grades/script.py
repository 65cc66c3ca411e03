"""Windows as SMT-LIB2, step by step as the program has them and not multiplied out."""

from collections.abc import Iterable, Mapping

from graticule_analysis.checks.grades.equations import pinned
from graticule_analysis.checks.grades.term import POLYNOMIAL_OPS, summands
from graticule_analysis.checks.grades.window import Node, Window, relation_terms
from graticule_analysis.smtlib import declaration, definition, real, real_product, real_sum
from graticule_language.algebra.clifford import Blade
from graticule_language.algebra.polynomial import Polynomial, Rational


def sum_of_products(parts: Iterable[tuple[Rational, Iterable[str]]]) -> str:
    products = (
        real_product(names if factor == 1 else (real(factor), *names)) for factor, names in parts
    )
    return real_sum(products)


def written(polynomial: Polynomial, names: Mapping[int, str]) -> str:
    return sum_of_products(polynomial.terms_at(names))


def coefficient_name(number: int, node: Node, blade: Blade) -> str:
    return f"x{number}_{node.algebra.blade_name(blade)}"


class Script:
    """Declares the coefficients of a window's symbols, and defines those of its steps."""

    def __init__(self, window: Window) -> None:
        self._window = window
        self._lines: list[str] = []
        self.names: list[dict[Blade, str]] = []
        for number, node in enumerate(window):
            self.names.append(self._introduce(number, node))

    @property
    def declarations(self) -> str:
        return "\n".join(self._lines)

    def define(self, name: str, body: str) -> str:
        self._lines.append(definition(name, "Real", body))
        return name

    def at(self, number: int, equation: Polynomial) -> str:
        return written(equation, self.names[number])

    def relation(self, number: int) -> str:
        node = self._window[number]
        return sum_of_products(relation_terms(number, node, self.names))

    def _introduce(self, number: int, node: Node) -> dict[Blade, str]:
        if node.op in POLYNOMIAL_OPS:
            operands = [self.names[operand] for operand in node.operands]
            parts = summands(node.op, node.data, operands, node.blades)
            return {
                blade: self.define(coefficient_name(number, node, blade), sum_of_products(each))
                for blade, each in parts.items()
            }
        fixed = pinned(node.known)
        names = {blade: coefficient_name(number, node, blade) for blade in sorted(node.blades)}
        for blade, name in names.items():
            if blade in fixed:
                self.define(name, real(fixed[blade]))
            else:
                self._lines.append(declaration(name, "Real"))
        return names
