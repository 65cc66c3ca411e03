"""Unit expressions, and `unit` declarations."""

import re
from dataclasses import replace
from fractions import Fraction

from graticule_language import limits, names
from graticule_language.diagnostics import Code
from graticule_language.elaborate import constants, declarations
from graticule_language.elaborate.context import Context
from graticule_language.elaborate.results import Mention
from graticule_language.modules import keyword
from graticule_language.names import Namespace
from graticule_language.places import Declaration, Span
from graticule_language.syntax import tree
from graticule_language.units.built_in import UNPREFIXED, base_atom, built_in_atom, step_of
from graticule_language.units.misspellings import symbols_like
from graticule_language.units.unit import ONE, Atom, Unit, excess

_PLAIN_FACTOR = re.compile(r"[=(\[,<>]\s*-?([\d.]+)\s*\*\s*\Z")
_LOOKS_LIKE_UNIT = re.compile(r"(?:1/)?[^\W\d]+(?:\^-?\d+)?(?: *[*/] *[^\W\d]+(?:\^-?\d+)?)*")


def unit(context: Context, expression: tree.UnitExpression) -> Unit | None:
    factors = [_named(context, factor) for factor in expression.factors]
    product = ONE
    for named, factor in zip(factors, expression.factors, strict=True):
        if named is None:
            return None
        product *= named**factor.exponent
    if problem := excess(product):
        context.report(Code.LIMIT_EXCEEDED, problem, expression.span)
        return None
    # In J/degC a degree is a step, not a point on the scale.
    if len(factors) > 1 or not product.offset:
        product = step_of(product)
    context.mentions.append(Mention(expression.span, product))
    return product


def is_misplaced(context: Context, node: tree.Index) -> bool:
    """Reports `x[km]`, where the brackets were meant as a unit."""
    written = node.index.span.of(context.text)
    words = re.findall(r"[^\W\d]\w*", written)
    if not words or not all(map(built_in_atom, words)) or not _LOOKS_LIKE_UNIT.fullmatch(written):
        return False
    module = context.declaration.module
    if any(
        word in context.locals
        or word in context.generics
        or names.resolve(context.db, module, Namespace.ITEMS, word)
        for word in words
    ):
        return False
    product = f"({node.base.span.of(context.text)} * 1[{written}])"
    message = f"a unit can follow only a number or a type, and there is no value `{words[0]}`"
    context.report(
        Code.UNKNOWN_NAME, message, node.index.span, fixes=[context.replacement(node.span, product)]
    )
    return True


def is_bare(context: Context, name: tree.Name) -> bool:
    """Reports `10 * ms`, as Brian2 writes it, where the name has no other meaning."""
    is_spiking = keyword(context.db, context.declaration) in ("neuron", "network")
    # One letter is likelier a variable that is misspelt, or still to be declared.
    if not is_spiking or len(name.text) == 1 or not built_in_atom(name.text):
        return False
    span, written = name.span, f"1[{name.text}]"
    line_start = context.text.rfind("\n", 0, span.start) + 1
    factor = _PLAIN_FACTOR.search(context.text, line_start, span.start)
    if factor and not context.text[span.end :].lstrip().startswith("**"):
        span, written = Span(factor.start(1), span.end), f"{factor[1]}[{name.text}]"
    message = f"`{name.text}` is a unit, and a unit stands in brackets after its number"
    context.report(
        Code.UNKNOWN_NAME, message, name.span, fixes=[context.replacement(span, written)]
    )
    return True


def declare(context: Context, item: tree.UnitItem) -> Atom | None:
    if item.value is None:
        return base_atom(context.declaration)
    found = constants.measure(context, item.value, "a unit's size")
    if found is None:
        return None
    size, of = found
    if size <= 0 or of.offset or any(base.startswith("'") for base, _ in of.dimension):
        message = "a unit's size must be positive, and neither generic nor a point on a scale"
        context.report(Code.TYPE_MISMATCH, message, item.value.span)
        return None
    factor = size * of.factor
    atom = Atom(
        item.name.text, of.dimension, factor, declaration=context.declaration, periodic=of.periodic
    )
    if problem := excess(Unit.of(atom)):
        context.report(Code.LIMIT_EXCEEDED, problem, item.value.span)
        return None
    # Units defined as powers of one another would otherwise grow ever longer fractions.
    is_long = factor.denominator > 10**limits.NUMBER_DIGITS
    return replace(atom, factor=Fraction(float(factor))) if is_long else atom


def _named(context: Context, factor: tree.UnitFactor) -> Unit | None:
    name = factor.name
    if name.text.startswith("'"):
        return Unit.variable(name.text)
    meaning = context.resolve(factor.parts, Namespace.UNITS)
    if isinstance(meaning, Declaration):
        atom = declarations.definition(context.db, meaning)
    else:
        atom = None if meaning else built_in_atom(name.text)
        if meaning is None and atom is None:
            _report_unknown(context, name)
    if isinstance(atom, Atom):
        return Unit.of(atom)
    context.is_whole = False
    return None


def _report_unknown(context: Context, name: tree.Name) -> None:
    module = context.declaration.module
    if name.text.lower() == "rpm":
        context.report(
            Code.UNKNOWN_NAME,
            "`rpm` could mean `turn/min`, an angular velocity, or `1/min`, a frequency",
            name.span,
            "they differ by 2π, so write the one you mean",
            [context.replacement(name.span, choice) for choice in ("turn/min", "1/min")],
        )
    elif not names.misses_names(context.db, module):
        declared = names.lexicon(context.db, module, ("unit",)).near(name.text)
        context.report_unknown("unit", name, [*UNPREFIXED, *declared], symbols_like(name.text))
