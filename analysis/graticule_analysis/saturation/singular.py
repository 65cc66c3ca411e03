"""Errors for a multivector at which a function is undefined whatever the inputs.

An operand that rests on a `var` may yet widen, but not if its users' values are unknown. So its
error is only recorded, `refuses_...` gives True, and the rule goes on with the operand's blades.
"""

from graticule_analysis.saturation.firing import Firing
from graticule_analysis.saturation.operands import Operand
from graticule_language.algebra.clifford import REALS
from graticule_language.components import postorder
from graticule_language.diagnostics import Code
from graticule_language.hypergraph import VERSION_RULES

_BY_ITS_NORM = "that would divide by its norm, which is always zero"


def refuses_inverse(firing: Firing, operand: Operand) -> bool:
    return _refuses_singular(firing, operand, "it cannot be inverted", _BY_ITS_NORM)


def refuses_normalize(firing: Firing, operand: Operand) -> bool:
    text = firing.words.text(operand.vertex)
    name = text if text.isidentifier() else "x"
    instead = f"`{name} / norm({name})` scales it to a norm of 1"
    if _refuses_singular(firing, operand, "it cannot be normalised", _BY_ITS_NORM, instead):
        return True
    if operand.form.is_real or not firing.terms.has_negative_square(operand.term):
        return False
    problem = "times its reverse is never positive, so it cannot be normalised"
    return _refuse(firing, operand, problem, f"`normalize` takes the root of that; {instead}")


def refuses_root(firing: Firing, operand: Operand) -> bool:
    return _refuses_rootless(firing, operand, "square root")


def refuses_logarithm(firing: Firing, operand: Operand) -> bool:
    hint = "`exp` gives only values that have an inverse"
    if _refuses_singular(firing, operand, "it has no logarithm", hint, hint):
        return True
    return _refuses_rootless(firing, operand, "logarithm")


def _refuses_singular(
    firing: Firing,
    operand: Operand,
    outcome: str,
    if_null: str,
    otherwise: str = "like `1 + e1` and `1 - e1`, it and some other value multiply to zero",
) -> bool:
    form = operand.form
    # A plain 0 is left to floating point, unless it starts a variable, which must gain no scalar.
    is_plain = form.algebra is REALS and not form.blades and not _may_widen(firing, operand)
    if is_plain or (form.is_real and form.blades):
        return False
    if not form.blades or not firing.terms.blades(operand.term):
        return _refuse(firing, operand, f"is always zero, so {outcome}", if_null)
    if not firing.terms.is_singular(operand.term):
        return False
    if firing.terms.is_null(operand.term):
        return _refuse(firing, operand, f"is null, so {outcome}", if_null)
    return _refuse(firing, operand, f"is a divisor of zero, so {outcome}", otherwise)


def _refuses_rootless(firing: Firing, operand: Operand, result: str) -> bool:
    if not firing.terms.has_no_root(operand.term):
        return False
    problem = f"has no scalar part and never squares to a negative, so it has no principal {result}"
    hint = "a rotor or motor has one, as `1 + e01` does; `norm` gives a value's size"
    return _refuse(firing, operand, problem, hint)


def _refuse(firing: Firing, operand: Operand, problem: str, hint: str) -> bool:
    message = f"{firing.words.quote(operand.vertex)} {problem}"
    error = firing.error(Code.GRADE_MISMATCH, message, hint=hint)
    if not _may_widen(firing, operand):
        raise error
    firing.diagnostics.append(error.diagnostic)
    return True


def _may_widen(firing: Firing, operand: Operand) -> bool:
    edges = firing.graph.edges
    behind = postorder([operand.vertex], lambda vertex: edges[vertex].sources)
    return any(edges[each].rule in VERSION_RULES for each in behind)
