"""Mistakes that dimensions alone cannot see: temperature scales, and angles against cycles."""

from graticule_analysis.checks.dimensions.equations import Side
from graticule_analysis.saturation.firing import Firing
from graticule_language.diagnostics import Code, DiagnosticError
from graticule_language.hypergraph import Rule, Vertex
from graticule_language.units.built_in import is_step
from graticule_language.units.unit import Unit

_RATE = (("s", -1),)
# These give a value the unit that the source states for it, rather than one worked out.
_STATING_RULES = frozenset(
    {Rule.PARAMETER, Rule.NUMBER, Rule.CONSTANT, Rule.EXPECT, Rule.VARIABLE, Rule.CHANNEL}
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
            f"{side.subject or firing.words.quote(side.vertex)} is {is_} "
            f"[{firing.words.unit(found)}], but {needed} [{firing.words.unit(wanted)}] is needed",
            side.vertex,
            "a difference of temperatures is declared in [K], [delta_degC] or [delta_degF]",
        )


def check_passing(firing: Firing, side: Side, found: Unit, wanted: Unit) -> None:
    check_comparable(firing, side, found, wanted)
    if found.dimension != _RATE or wanted.dimension != _RATE:
        return
    is_stated = firing.graph.edges[firing.graph.source_of(side.vertex)].rule in _STATING_RULES
    if is_stated and (_confusable(found, wanted) or _confusable(wanted, found)):
        firing.warn(
            Code.DIMENSION_MISMATCH,
            f"{side.subject or firing.words.quote(side.vertex)} is in [{firing.words.unit(found)}] "
            f"and is used as [{firing.words.unit(wanted)}], which may be wrong by 2π",
            side.vertex,
            "radians are plain numbers, so 1 rad/s converts to 1 Hz; "
            "multiply a frequency by `1[turn]`, or divide an angular velocity by it",
        )


def _confusable(angular: Unit, other: Unit) -> bool:
    """`1/s` beside `rad/s` is common and harmless; hertz, or turns, are not."""
    angles, other_angles = _angles(angular), _angles(other)
    in_hertz = any(atom.symbol.endswith("Hz") for atom, _ in other.plain.powers)
    return bool(angles) and not other_angles and (in_hertz or "turn" in angles)


def _angles(unit: Unit) -> list[str]:
    symbols = (atom.symbol for atom, _ in unit.plain.powers if not atom.dimension)
    return [symbol for symbol in symbols if symbol.endswith(("rad", "deg", "turn"))]
