"""Edits that make a value fit the blades or the facts of a type."""

import re
from collections.abc import Iterator

from graticule_analysis.checks.wording import Wording
from graticule_language.algebra.clifford import grade
from graticule_language.diagnostics import Fix
from graticule_language.hypergraph import Rule, Vertex
from graticule_language.prose import listed
from graticule_language.types import Fact, Form

_NORM = r"(?:self[*|]~?self|~self[*|]self|self\*\*2)"
_UNIT_NORM = re.compile(f"{_NORM}==1|1=={_NORM}")
_UNIT_WEIGHT = re.compile(r"self\.(\w+)==1")
_LONGEST_REPEATED = 40


def projections(words: Wording, vertex: Vertex, found: Form, wanted: Form) -> Iterator[Fix]:
    """A part of a value seldom has the facts of the whole, so the type must state none."""
    if wanted.facts:
        return
    text, algebra = words.text(vertex), found.algebra
    allowed = set(wanted.blades or (0,))
    kept = [each for each in found.grades if each in map(grade, allowed)]
    part = {each for each in found.blades if grade(each) in kept}
    if kept and part <= allowed and (len(kept) == 1 or _can_repeat(words, vertex)):
        title = f"Keep only {'grade' if len(kept) == 1 else 'grades'} {listed(kept)}"
        yield words.rewrite(title, vertex, " + ".join(f"grade({text}, {k})" for k in kept))
    elif (part := allowed.intersection(found.blades)) and _can_repeat(words, vertex):
        if words.graph.edges[vertex].rule is Rule.READ and len(part) <= 4:
            names = [algebra.blade_name(each) for each in found.blades if each in part]
            terms = (
                f"{text}.{name}" + (f" * {words.blade(algebra, name)}" if name != "e" else "")
                for name in names
            )
            yield words.rewrite(f"Keep only {listed(names)}", vertex, " + ".join(terms))
    elif not found.is_real and not any(unit.powers for unit in algebra.vector_units):
        duals = {each ^ algebra.pseudoscalar for each in found.blades}
        if duals <= allowed:
            yield words.rewrite("Take its dual", vertex, f"dual({text})")


def is_unit_norm(fact: Fact) -> bool:
    return bool(_UNIT_NORM.fullmatch("".join(fact.text.split())))


def remedies(words: Wording, vertex: Vertex, fact: Fact, found: Form) -> Iterator[Fix]:
    """For a fact that is not proved. What makes it true comes before taking it on trust."""
    text = words.text(vertex)
    if is_unit_norm(fact):
        yield words.rewrite("Wrap it in `normalize`", vertex, f"normalize({text})")
    weight = _UNIT_WEIGHT.fullmatch("".join(fact.text.split()))
    blade = weight and found.algebra.parse_blade(weight[1])
    if weight and blade and blade[0] in found.blades and _can_repeat(words, vertex):
        whole = text if words.graph.edges[vertex].rule in (Rule.READ, Rule.CALL) else f"({text})"
        title = f"Divide it by its weight, `.{weight[1]}`"
        yield words.rewrite(title, vertex, f"{whole} / {whole}.{weight[1]}")
    yield words.rewrite("Wrap it in `assume`", vertex, f"assume({text})")


def _can_repeat(words: Wording, vertex: Vertex) -> bool:
    """Whether it is short, and does nothing but give a value."""
    whole = words.graph.edges[vertex].span
    effects = words.graph.with_rule(Rule.RECV, Rule.SEND, Rule.UPDATE)
    is_pure = not any(whole.start <= edge.span.start < whole.end for _, edge in effects)
    return is_pure and whole.end - whole.start <= _LONGEST_REPEATED
