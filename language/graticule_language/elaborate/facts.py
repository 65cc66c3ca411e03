"""`where` clauses, expanded to polynomials in the coefficients of `self`."""

from dataclasses import replace
from fractions import Fraction

from graticule_language.algebra.clifford import Blade
from graticule_language.diagnostics import Code, Diagnostic
from graticule_language.display import show_type
from graticule_language.elaborate import constants, expressions
from graticule_language.elaborate.context import Context, Local
from graticule_language.hypergraph import Parameter, Rule
from graticule_language.syntax import tree
from graticule_language.syntax.idioms import conjuncts
from graticule_language.types import UNKNOWN, VERSOR, Fact, Quantity, Type, Unknown


def refine(context: Context, base: Type, node: tree.RefinedType) -> Type:
    if not isinstance(base, Quantity):
        if not isinstance(base, Unknown):
            message = f"only a real or a multivector carries facts, and this is {show_type(base)}"
            context.report(Code.TYPE_MISMATCH, message, node.span)
        return UNKNOWN
    facts, fixed = list(base.form.facts), dict(base.form.fixed)
    for equality in conjuncts(node.fact):
        fact = _fact(context, base, equality)
        if fact is None:
            return UNKNOWN
        pinned = _pinned_coefficient(equality, fact)
        contradicts = pinned and fixed.setdefault(*pinned) != pinned[1]
        if contradicts or any(polynomial.degree == 0 for polynomial in fact.polynomials):
            message = f"no {show_type(base)} can satisfy `{fact.text}`"
            context.report(Code.UNPROVED_FACT, message, equality.span)
            return UNKNOWN
        facts.append(fact)
    form = replace(base.form, facts=tuple(facts), fixed=tuple(fixed.items()), alias=None)
    return replace(base, form=form)


def _fact(context: Context, base: Quantity, equality: tree.Expression) -> Fact | None:
    match equality:
        case tree.Call(
            callee=tree.Name(text="versor"),
            arguments=(tree.Argument(name=None, value=tree.Name(text="self")),),
        ):
            return VERSOR
    if not isinstance(equality, tree.Binary) or equality.operator.text != "==":
        message = "a fact is an equality or `versor(self)`, or several of those joined by `and`"
        hint = "as in `versor(self) and self * ~self == 1`"
        context.report(Code.TYPE_MISMATCH, message, equality.span, hint)
        return None
    unconstrained = replace(base, form=replace(base.form, facts=(), fixed=(), alias=None))
    nowhere = equality.span._replace(end=equality.span.start)
    place = context.place(nowhere)
    with context.region():
        detail = Parameter("self", unconstrained, place, place)
        subject = context.add(Rule.PARAMETER, nowhere, detail=detail)
        context.bind("self", Local(subject, nowhere))
        sides = [expressions.expression(context, side) for side in (equality.left, equality.right)]
        equation = context.add(Rule.EQUATION, equality.span, *sides)
    graph = constants.part(context, equation, subject)
    if graph is None:
        message = "a fact can speak only of `self` and of constants"
        context.report(Code.TYPE_MISMATCH, message, equality.span)
        return None
    polynomials = constants.evaluator(context).polynomials(context.db, graph, subject)
    if isinstance(polynomials, Diagnostic):
        context.diagnostics.append(polynomials)
    if not isinstance(polynomials, tuple):
        return None
    return Fact(" ".join(equality.span.of(context.text).split()), polynomials)


def _pinned_coefficient(equality: tree.Expression, fact: Fact) -> tuple[Blade, Fraction] | None:
    """The blade and value, if the fact is written `self.blade == constant`."""
    match equality, fact.polynomials:
        case (
            tree.Binary(left=tree.Field(base=tree.Name(text="self")))
            | tree.Binary(right=tree.Field(base=tree.Name(text="self"))),
            (polynomial,),
        ) if polynomial.degree == 1 and len(polynomial.variables) == 1:
            (blade,) = polynomial.variables
            return blade, -Fraction(polynomial.terms.get((), 0)) / polynomial.terms[blade,]
    return None
