"""`algebra` declarations, and names that mean blades."""

import re
from dataclasses import replace

from graticule_language import limits, names
from graticule_language.algebra.clifford import NULL_PAIR, Algebra, grade
from graticule_language.cycles import cycle_through
from graticule_language.diagnostics import Code, Diagnostic
from graticule_language.display import show_unit
from graticule_language.elaborate import constants, declarations, units
from graticule_language.elaborate.context import Context
from graticule_language.hypergraph import Rule, SignedBlade, Vertex
from graticule_language.modules import parsed
from graticule_language.places import Declaration, Place, Span
from graticule_language.prose import listed_names
from graticule_language.suggestions import closest_blades, replacements
from graticule_language.syntax import tree


def declare(context: Context, item: tree.Algebra) -> Algebra | None:
    counts = _signature(context, item.signature)
    if counts is None:
        return None
    pair = {each.vector.text: each.vector for each in item.units if each.vector.text in NULL_PAIR}
    if pair and not _can_pair(context, item, list(pair.values()), counts):
        return None
    algebra = _with_units(context, item, Algebra.clifford(context.declaration, *counts, bool(pair)))
    if algebra is None or not pair:
        return algebra
    product = algebra.blade_unit(algebra.null_pair)
    if not product.dimension and product.factor == 1:
        return algebra
    origin, infinity = algebra.vector_units[-2:]
    context.report(
        Code.DIMENSION_MISMATCH,
        "`eo | ei` is the plain number -1, so their units must be reciprocal, "
        f"and [{show_unit(origin)}] and [{show_unit(infinity)}] are not",
        pair["ei"].span,
        f"write `ei: [{show_unit(origin**-1)}]`",
    )
    return None


def _can_pair(
    context: Context, item: tree.Algebra, named: list[tree.Name], counts: tuple[int, int, int]
) -> bool:
    if not counts[0] or not counts[1]:
        context.report(
            Code.TYPE_MISMATCH,
            "the null pair `eo` and `ei` replaces a positive and a negative basis vector, "
            f"and this signature has no {'negative' if counts[0] else 'positive'} one",
            item.signature.span,
            "the conformal algebra of three dimensions is `clifford(4, 1, 0)`",
        )
        return False
    if len(named) == 1:
        (missing,) = set(NULL_PAIR) - {named[0].text}
        context.report(
            Code.TYPE_MISMATCH,
            f"`{named[0].text}` is half of a null pair, and `{missing}` is missing",
            named[0].span,
            "name both, as in `{ eo: [m], ei: [1/m] }`, or `{ eo: [1], ei: [1] }` for no units",
        )
        return False
    return True


def _with_units(context: Context, item: tree.Algebra, algebra: Algebra) -> Algebra | None:
    vector_units = list(algebra.vector_units)
    named: dict[int, Span] = {}
    for entry in item.units:
        unit = units.unit(context, entry.unit)
        blade, _ = algebra.parse_blade(entry.vector.text) or (0, 1)
        vector = blade.bit_length() - 1
        if grade(blade) != 1 or algebra.squares[vector]:
            context.report(
                Code.DIMENSION_MISMATCH,
                f"only a null basis vector can have a unit, and `{entry.vector.text}` is not one",
                entry.vector.span,
                "any other squares to the plain number 1 or -1",
            )
            return None
        if vector in named:
            context.report_repeat("a basis vector", entry.vector, named[vector])
            return None
        if unit is None:
            return None
        vector_units[vector], named[vector] = unit, entry.vector.span
    return replace(algebra, vector_units=tuple(vector_units))


def no_such_blade(algebra: Algebra, name: str, place: Place) -> Diagnostic:
    vectors = listed_names(algebra.blade_name(1 << vector) for vector in range(algebra.size))
    return Diagnostic(
        Code.UNKNOWN_NAME,
        f"`{algebra.name}` has no blade called `{name}`",
        place,
        hint=f"its basis vectors are {vectors}, and a blade names each at most once",
        fixes=replacements(place, closest_blades(name, algebra, algebra.blades)),
    )


def qualified_blade(context: Context, of: Declaration, name: tree.Name, span: Span) -> Vertex:
    """`G3.e12`."""
    algebra = declarations.definition(context.db, of)
    if not isinstance(algebra, Algebra):
        return context.lost(span)
    if blade := algebra.parse_blade(name.text):
        return context.add(Rule.BLADE, span, detail=SignedBlade(algebra, *blade))
    context.diagnostics.append(no_such_blade(algebra, name.text, context.place(name.span)))
    return context.lost(span)


def bare_blade(
    context: Context, offered: tuple[Declaration, ...], name: str, span: Span
) -> Vertex | None:
    """`e12`, where a `blades` declaration makes that a name. A bare `e` is left to the user."""
    if not name.startswith("e") or name == "e":
        return None
    found = []
    for declaration in offered:
        usable = context.may_follow(declaration, span)
        algebra = declarations.definition(context.db, declaration) if usable else None
        if not isinstance(algebra, Algebra):
            return context.lost(span)
        if parsed := algebra.parse_blade(name):
            found.append(SignedBlade(algebra, *parsed))
    if len(found) > 1:
        owners = listed_names(each.algebra.name for each in found)
        hint = f"name the algebra, as in `{found[0].algebra.name}.{name}`"
        context.report(Code.UNKNOWN_NAME, f"`{name}` is ambiguous: {owners} have it", span, hint)
        return context.lost(span)
    return context.add(Rule.BLADE, span, detail=found[0]) if found else None


def qualified_spellings(context: Context, name: str) -> list[str]:
    """What an unknown name that looks like a blade may have meant."""
    if not re.fullmatch("e[0-9oi]+", name):
        return []
    visible = names.visible_with(context.db, context.declaration.module, "algebra")
    offered = names.blade_algebras(context.db, context.declaration.module)
    return [
        f"{each.name}.{name}"
        for each in visible
        if each not in offered
        if name[1:].isdecimal() or _names_null_pair(parsed(context.db, each).item)
    ][:1]


def bare_spellings(context: Context, name: str) -> list[str]:
    """The bare blades that an unknown name may have meant."""
    if not re.fullmatch("e[0-9oi]+", name):
        return []
    offered = names.blade_algebras(context.db, context.declaration.module)
    cycle = cycle_through(context.db, context.declaration)
    usable = (each for each in offered if each not in cycle)
    found = (declarations.definition(context.db, each) for each in usable)
    return [
        spelling
        for algebra in found
        if isinstance(algebra, Algebra)
        for spelling in closest_blades(name, algebra, algebra.blades)
    ]


def _names_null_pair(item: tree.Item | None) -> bool:
    entries = item.units if isinstance(item, tree.Algebra) else ()
    return any(entry.vector.text in NULL_PAIR for entry in entries)


def _signature(context: Context, signature: tree.Expression) -> tuple[int, int, int] | None:
    match signature:
        case tree.Call(callee=tree.Name(text="clifford"), arguments=(_, _, _) as arguments):
            role = "the number of basis vectors"
            positive, negative, null = (
                constants.count(context, each.value, role, 0, limits.BASIS_VECTORS)
                for each in arguments
            )
        case _:
            hint = "the three numbers count the basis vectors that square to +1, -1 and 0"
            context.report(Code.SYNTAX, "an algebra is `clifford(p, q, r)`", signature.span, hint)
            return None
    if positive is None or negative is None or null is None:
        return None
    if (size := positive + negative + null) > limits.BASIS_VECTORS:
        message = f"this algebra has {size} basis vectors, and the limit is {limits.BASIS_VECTORS}"
        context.report(Code.LIMIT_EXCEEDED, message, signature.span)
        return None
    return positive, negative, null
