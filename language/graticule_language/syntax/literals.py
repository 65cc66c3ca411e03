"""Builds numbers and the units in brackets after them."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from graticule_language import limits
from graticule_language.diagnostics import Code
from graticule_language.places import Span
from graticule_language.syntax import tree
from graticule_language.syntax.lexer import Token
from graticule_language.syntax.report import Report


@dataclass(frozen=True, slots=True)
class Factors:
    """Part of a unit. It is not sound if an error was reported inside it."""

    factors: tuple[tree.UnitFactor, ...] = ()
    sound: bool = True


UNSOUND = Factors(sound=False)


class LiteralBuilder:
    """A public method is named for the grammar rule that it builds."""

    def __init__(self, report: Report) -> None:
        self.report = report

    def number(
        self, span: Span, token: Token, unit: tree.UnitExpression | tree.Missing | None
    ) -> tree.Expression:
        value = self._value(token)
        if value is None or isinstance(unit, tree.Missing):
            return tree.Missing(span)
        kind: Literal["whole", "decimal", "hex"] = "hex"
        if token.kind != "HEX":
            kind = "whole" if token.text.replace("_", "").isdigit() else "decimal"
        return tree.Number(span, token.text, value, kind, unit)

    def type_argument(self, span: Span, token: Token) -> tree.Name | tree.Missing:
        if not token.text or (token.kind == "NUMBER" and self._value(token) is None):
            return tree.Missing(span)
        return tree.Name(span, token.text)

    def unit(self, span: Span, product: Factors) -> tree.UnitExpression | tree.Missing:
        return tree.UnitExpression(span, product.factors) if product.sound else tree.Missing(span)

    def unit_factor(self, span: Span, *parts: Token) -> Factors:
        if not all(part.text for part in parts):
            return UNSOUND
        name = tree.Name(span, ".".join(part.text for part in parts))
        return Factors((tree.UnitFactor(span, name, Fraction(1)),))

    def unit_number(self, span: Span, token: Token) -> Factors:
        if token.text == "1":
            return Factors()
        if token.text:
            self._refuse_factor(span)
        return UNSOUND

    def unit_product(self, span: Span, left: Factors, operator: Token, right: Factors) -> Factors:
        if not (left.sound and right.sound):
            return UNSOUND
        if operator.kind == "*":
            return Factors(left.factors + right.factors)
        inverted = (tree.UnitFactor(f.span, f.name, -f.exponent) for f in right.factors)
        return Factors((*left.factors, *inverted))

    def unit_power(self, span: Span, base: Factors, exponent: Fraction | None) -> Factors:
        if exponent is None or not base.sound:
            return UNSOUND
        raised = tuple(
            tree.UnitFactor(
                span if len(base.factors) == 1 else f.span, f.name, f.exponent * exponent
            )
            for f in base.factors
        )
        exponents = (factor.exponent for factor in raised)
        if any(max(abs(e.numerator), e.denominator) > limits.UNIT_EXPONENT for e in exponents):
            self.report.error(
                span,
                f"the exponent in {self.report.quote(span)} is too large",
                f"a unit's exponent is a ratio of whole numbers up to {limits.UNIT_EXPONENT:,}",
                code=Code.LIMIT_EXCEEDED,
            )
            return UNSOUND
        return Factors(raised)

    def exponent(
        self, span: Span, sign: Token | None, top: Token, bottom: Token | None = None
    ) -> Fraction | None:
        numerator = self._value(top)
        denominator = Fraction(1) if bottom is None else self._value(bottom)
        if numerator is None or denominator is None:
            return None
        if denominator == 0:
            self.report.error(
                span,
                f"the exponent {self.report.quote(span)} divides by zero",
                "an exponent is a whole number or a ratio, as in `Hz^(1/2)`",
            )
            return None
        return (-1 if sign and sign.kind == "-" else 1) * numerator / denominator

    def _refuse_factor(self, span: Span) -> None:
        text = self.report.text
        message = f"{self.report.quote(span)} cannot be a factor of a unit: only `1` can"
        caret = text.rfind("^", max(span.start - 8, 0), span.start)
        top = text[caret + 1 : span.start]
        if caret >= 0 and top.endswith("/") and top.strip("-/").isdigit():  # `Hz^1/2`
            fix = self.report.parenthesise(Span(caret + 1, span.end))
            self.report.error(span, message, "a fractional exponent needs parentheses", fix)
            return
        hint = "scale the value instead, or declare a unit, as in `unit furlong = 201.168[m];`"
        self.report.error(span, message, hint)

    def _value(self, token: Token) -> Fraction | None:
        """None for a number that recovery made up, or that is too large to work with."""
        digits = token.text.replace("_", "").lower()
        if not digits:
            return None
        is_hex = token.kind == "HEX"
        mantissa, _, exponent = (digits[2:], "", "") if is_hex else digits.partition("e")
        most = limits.NUMBER_DIGITS
        if len(mantissa.replace(".", "")) > most:
            problem = f"has more than {most} digits"
        elif len(exponent) > most or abs(int(exponent or 0)) > most:
            problem = f"has an exponent beyond ±{most}"
        elif is_hex or digits.isdigit():
            return Fraction(int(mantissa, 16 if is_hex else 10))
        else:
            return Fraction(digits)
        message = f"the number {self.report.quote(token.span)} {problem}"
        hint = "no number format can hold it"
        self.report.error(token.span, message, hint, code=Code.LIMIT_EXCEEDED)
        return None
