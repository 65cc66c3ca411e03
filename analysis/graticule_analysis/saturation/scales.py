"""Mistakes that dimensions alone cannot see: temperature scales, and angles against cycles."""

from graticule_analysis.checks.dimensions.equations import Side
from graticule_analysis.saturation.firing import Firing
from graticule_language.diagnostics import Code, DiagnosticError
from graticule_language.hypergraph import Rule, Vertex
from graticule_language.units.built_in import is_step
from graticule_language.units.unit import TURNS_HINT, AtomKind, Unit, confuses_turns

# These give a value the unit that the source states for it, rather than one worked out.
_STATING_RULES = frozenset(
    {Rule.PARAMETER, Rule.STATE, Rule.NUMBER, Rule.CONSTANT, Rule.EXPECT, Rule.CHANNEL}
    | {Rule.FIELD, Rule.INDEX, Rule.ITEM, Rule.CALL, Rule.RECV}
)


def point_misused(firing: Firing, vertex: Vertex, unit: Unit, action: str) -> DiagnosticError:
    return firing.error(
        Code.DIMENSION_MISMATCH,
        f"{firing.words.quote(vertex)} is a point on the {firing.words.unit(unit)} scale, "
        f"so it cannot be {action}",
        hint="subtract two temperatures to get a difference, or convert it: `let t: real[K] = …;`",
    )


def check_comparable(firing: Firing, side: Side, found: Unit, wanted: Unit) -> None:
    if (wanted.offset and is_step(found)) or (found.offset and is_step(wanted)):
        kinds = ("a difference of temperatures", "a point on a temperature scale")
        is_, needed = kinds[::-1] if found.offset else kinds
        raise firing.error(
            Code.DIMENSION_MISMATCH,
            f"{side.name(firing.words)} is {is_} "
            f"[{firing.words.unit(found)}], but {needed} [{firing.words.unit(wanted)}] is needed",
            side.vertex,
            "a difference of temperatures is declared in [K], [delta_degC] or [delta_degF]",
        )


def check_passing(firing: Firing, side: Side, found: Unit, wanted: Unit) -> None:
    check_comparable(firing, side, found, wanted)
    check_periodic(firing, side, found, wanted)
    if found.offset and any(atom.kind is AtomKind.UNKNOWN for atom, _ in wanted.powers):
        firing.warn(
            Code.DIMENSION_MISMATCH,
            f"{side.name(firing.words)} is a point on the "
            f"{firing.words.unit(found)} scale, and a generic unit takes it in kelvins",
            side.vertex,
            "sums and differences of it are then not checked; convert it: `let t: real[K] = …;`",
        )


def check_periodic(firing: Firing, side: Side, found: Unit, wanted: Unit, *others: Side) -> None:
    """Only where `side` and the `others` have the unit as stated: `2 * pi * f` is no mistake."""
    if confuses_turns(found, wanted) and all(
        _is_stated(firing, each.vertex) for each in (side, *others)
    ):
        firing.warn(
            Code.DIMENSION_MISMATCH,
            f"{side.name(firing.words)} is in [{firing.words.unit(found)}] "
            f"and is used as [{firing.words.unit(wanted)}], which may be wrong by 2π",
            side.vertex,
            TURNS_HINT,
        )


def _is_stated(firing: Firing, vertex: Vertex) -> bool:
    edge = firing.graph.edges[firing.graph.source_of(vertex)]
    if edge.rule in (Rule.NEGATE, Rule.ABS, Rule.VARIABLE):
        return _is_stated(firing, edge.sources[0])
    return edge.rule in _STATING_RULES
