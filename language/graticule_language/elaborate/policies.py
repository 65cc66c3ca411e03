"""`policy` declarations."""

import math
from dataclasses import replace

from graticule_language import limits
from graticule_language.diagnostics import Code, Severity
from graticule_language.display import show_type
from graticule_language.elaborate import constants, declarations
from graticule_language.elaborate.context import Context
from graticule_language.elaborate.settings import settings_by_name
from graticule_language.places import Declaration
from graticule_language.policies import PREFERENCE, SETTINGS, Policy, Positions, Term
from graticule_language.prose import listed_names
from graticule_language.query import Database
from graticule_language.suggestions import closest, question, replacements
from graticule_language.syntax import tree
from graticule_language.syntax.idioms import items
from graticule_language.types import Array, Tuple, Type, is_plain_number
from graticule_language.units.built_in import built_in_unit
from graticule_language.units.unit import ONE, Unit

_Value = float | tuple[Positions, ...] | None

_DEPENDENT = {"positions": "locality", "thermal_budget": "thermal_separation"}


def policy(db: Database, declaration: Declaration) -> Policy | None:
    """None if the declaration is not a policy, or does not parse."""
    definition = declarations.definition(db, declaration)
    return definition if isinstance(definition, Policy) else None


def policy_of(db: Database, system: Declaration) -> Policy | None:
    """The one that it names after `with`."""
    named = declarations.elaborate(db, system).policy
    return policy(db, named) if named else None


def declare(context: Context, item: tree.Described) -> Policy:
    settings = _settings(context, item)
    stated = {name: _read_or_ignore(context, each) for name, each in settings.items()}
    weights: dict[bool, list[tuple[Term, float]]] = {False: [], True: []}
    figures = {name: value for name, value in stated.items() if isinstance(value, float | int)}
    for name, figure in figures.items():
        if term := SETTINGS[name].term:
            weights[SETTINGS[name].is_preference].append((term, figure))
    for name, needed in _DEPENDENT.items():
        if name in stated and needed not in stated:
            hint = f"add `{needed} = {SETTINGS[needed].example};`"
            message = f"`{name}` does nothing without `{needed}`"
            context.warn_unread(message, settings[name].name.span, hint)
    positions = stated.get("positions")
    return Policy(
        context.place(item.name.span),
        tuple(weights[False]),
        tuple(weights[True]),
        figures.get("locality"),
        positions if isinstance(positions, tuple) and "locality" in figures else (),
        int(figures.get("thermal_separation", 0)),
        figures.get("thermal_budget", 0.0),
    )


def _read_or_ignore(context: Context, setting: tree.Setting) -> _Value:
    """A policy may hold any setting, so one that cannot be read is only a warning."""
    name, edges, reported = setting.name.text, len(context.edges), len(context.diagnostics)
    value = _read(context, name, setting.value)
    if context.is_whole:
        return value
    context.is_whole = True
    # The later checks would report these as errors.
    for vertex in range(edges, len(context.edges)):
        del context.edges[vertex]
    causes = context.diagnostics[reported:]
    context.diagnostics[reported:] = (
        replace(each, message=f"{each.message}; the setting is ignored", severity=Severity.WARNING)
        for each in causes
    )
    if not causes:
        hint = f"write a constant, as in `{name} = {SETTINGS[name].example};`"
        message = f"`{name}` cannot be worked out, so it is ignored"
        context.warn_unread(message, setting.value.span, hint)
    return None


def _read(context: Context, name: str, value: tree.Expression) -> _Value:
    _, _, term, is_preference = SETTINGS[name]
    if name == "positions":
        return tuple(filter(None, [_positions(context, each) for each in items(value)]))
    if name == "thermal_separation":
        return constants.count(context, value, f"`{name}`", 0, limits.CHIP_NODES)
    if is_preference and isinstance(value, tree.Boolean):
        return PREFERENCE * value.value
    unit = ONE / built_in_unit(term.unit) if term and term.unit else ONE
    return _amount(context, name, value, built_in_unit("W") if name == "thermal_budget" else unit)


def _settings(context: Context, item: tree.Described) -> dict[str, tree.Setting]:
    """Other settings and requirements are passed over with a warning, their values unread."""

    def unknown(name: tree.Name) -> None:
        meant = closest(name.text, SETTINGS)
        hint = question(meant) or f"a policy has {listed_names(SETTINGS)}"
        message = f"a policy has no `{name.text}`, so it is ignored"
        context.warn_unread(message, name.span, hint, replacements(context.place(name.span), meant))

    def repeated(name: tree.Name) -> None:
        message = f"`{name.text}` is already set, so this is ignored"
        context.warn_unread(message, name.span, "remove one of them")

    settings = settings_by_name(context, item.settings, SETTINGS, unknown, repeated)
    for requirement in item.requirements:
        message = "a policy's requirement is not checked"
        context.warn_unread(message, requirement.span, "move it to a system")
    return settings


def _amount(context: Context, name: str, value: tree.Expression, unit: Unit) -> float | None:
    found = constants.in_unit(context, value, f"`{name}`", unit)
    if found and found < 0:
        context.report(Code.TYPE_MISMATCH, f"`{name}` cannot be negative", value.span)
    elif found and not 1 / limits.CHIP_COST <= found <= limits.CHIP_COST:
        message = f"`{name}` is too {'large' if found > 1 else 'small'}"
        context.report(Code.LIMIT_EXCEEDED, message, value.span)
    return found


def _positions(context: Context, value: tree.Expression) -> Positions | None:
    numbers: list[float | None]
    match value:
        case tree.Call(arguments=(tree.Argument(name=None) as x, tree.Argument(name=None) as y)):
            numbers = [constants.in_unit(context, at.value, "a coordinate", ONE) for at in (x, y)]
        case tree.Call(arguments=(tree.Argument(name=None, value=listing),)):
            if (constant := constants.of_any_type(context, listing, "a position")) is None:
                return None
            if not (_holds_points(constant.type) and all(map(math.isfinite, constant.row))):
                found = show_type(constant.type)
                message = f"positions are pairs of finite numbers without units, not {found}"
                context.report(Code.TYPE_MISMATCH, message, listing.span)
                return None
            numbers = list(map(float, constant.row))
        case _:
            message = "a position is `node(x, y)`, or `node(list)` for a replicated node"
            context.report(Code.TYPE_MISMATCH, message, value.span)
            return None
    known = [each or 0.0 for each in numbers]
    name, place = "".join(value.callee.span.of(context.text).split()), context.place(value.span)
    return Positions(name, tuple(zip(known[::2], known[1::2], strict=True)), place)


def _holds_points(type_: Type) -> bool:
    match type_:
        case Array(element):
            return _holds_points(element)
        case Tuple((x, y)):
            return is_plain_number(x) and is_plain_number(y)
    return False
