"""`chip` declarations."""

from functools import reduce
from operator import truediv

from graticule_language import limits
from graticule_language.chips import COST_SETTINGS, Chip, Family, Grid
from graticule_language.chips.blueprint import Blueprint
from graticule_language.chips.fabric import LinkClass, NodeClass
from graticule_language.diagnostics import Code
from graticule_language.elaborate import constants, declarations
from graticule_language.elaborate.context import Context
from graticule_language.places import Declaration
from graticule_language.prose import listed
from graticule_language.query import Database
from graticule_language.suggestions import closest, replacements
from graticule_language.syntax import tree
from graticule_language.units.built_in import built_in_unit

_UNITS = {"memory": "B", **{name: setting.unit for name, setting in COST_SETTINGS.items()}}
_SETTINGS = ("topology", "family", "slots", *_UNITS)


def chip(db: Database, declaration: Declaration) -> Chip | None:
    """None if the declaration is not a chip, or has errors."""
    definition = declarations.definition(db, declaration)
    return definition if isinstance(definition, Chip) else None


def declare(context: Context, item: tree.Described) -> Chip | None:
    settings = _settings(context, item)
    grid = None
    if "topology" in settings:
        grid = _topology(context, settings["topology"].value)
    else:
        message = f"the chip `{item.name.text}` needs a topology"
        context.report(Code.SYNTAX, message, item.name.span, "as in `topology = grid(3, 3);`")
    family = _family(context, settings["family"].value) if "family" in settings else Family.MESH
    if family is Family.MESH and grid is None and context.is_whole:
        message = "a mesh chip has tiles, so its topology is `grid(columns, rows)`"
        context.report(Code.TYPE_MISMATCH, message, settings["topology"].value.span)
    slots: int | None = 1
    if "slots" in settings:
        slots = constants.count(context, settings["slots"].value, "`slots`", 1, 2**31 - 1)
    amounts = {name: _amount(context, settings[name]) for name in _UNITS if name in settings}
    memory = amounts.pop("memory", None)
    if not context.is_whole or slots is None or family is None:
        return None
    places = tuple((name, context.place(each.value.span)) for name, each in settings.items())
    size = None if memory is None else int(memory)
    costs = tuple((name, amount) for name, amount in amounts.items() if amount is not None)
    stated = dict(costs)
    link = LinkClass(
        bandwidth=stated.get("link_bandwidth"),
        latency=stated.get("link_latency"),
        energy=stated.get("link_energy"),
    )
    node = NodeClass(
        slots=slots,
        memory=size,
        costs=tuple(each for each in costs if not each[0].startswith("link_")),
    )
    blueprint = Blueprint((grid.columns, grid.rows) if grid else (1, 1), node, link)
    return Chip(context.declaration, family, grid, blueprint, costs, places)


def _settings(context: Context, item: tree.Described) -> dict[str, tree.Setting]:
    settings: dict[str, tree.Setting] = {}
    for setting in item.settings:
        name = setting.name
        if name.text not in _SETTINGS:
            context.report_unknown("chip setting", name, _SETTINGS)
        elif settings.setdefault(name.text, setting) is not setting:
            context.report_repeat("a setting", name, settings[name.text].name.span)
    for requirement in item.requirements:
        context.report(Code.SYNTAX, "a chip has settings, not requirements", requirement.span)
    return settings


def _topology(context: Context, value: tree.Expression) -> Grid | None:
    match value:
        case tree.Call(callee=tree.Name(text="shared"), arguments=()):
            return None
        case tree.Call(callee=tree.Name(text="grid"), arguments=(_, _) as arguments):
            columns, rows = (
                constants.count(context, each.value, "a grid's side", 1, limits.CHIP_NODES) or 1
                for each in arguments
            )
            if columns * rows > limits.CHIP_NODES:
                message = (
                    f"this is {columns * rows:,} nodes, and the limit is {limits.CHIP_NODES:,}"
                )
                context.report(Code.LIMIT_EXCEEDED, message, value.span)
            return Grid(columns, rows)
    message = "a topology is `grid(columns, rows)`, or `shared()` for a chip without tiles"
    context.report(Code.UNKNOWN_NAME, message, value.span)
    return None


def _family(context: Context, value: tree.Expression) -> Family | None:
    if isinstance(value, tree.Name) and value.text in list(Family):
        return Family(value.text)
    families = listed((f"`{family}`" for family in Family), "or")
    meant = closest(value.span.of(context.text), map(str, Family))
    fixes = replacements(context.place(value.span), meant)
    context.report(Code.UNKNOWN_NAME, f"a family is {families}", value.span, fixes=fixes)
    return None


def _amount(context: Context, setting: tree.Setting) -> float | None:
    role = f"`{setting.name.text}`"
    unit, *divisors = map(built_in_unit, _UNITS[setting.name.text].split("/"))
    amount = constants.in_unit(context, setting.value, role, reduce(truediv, divisors, unit))
    if amount is not None and amount < 0:
        context.report(Code.TYPE_MISMATCH, f"{role} cannot be negative", setting.value.span)
    elif amount is None or setting.name.text not in COST_SETTINGS:
        return amount
    elif amount > limits.CHIP_COST:
        context.report(Code.LIMIT_EXCEEDED, f"{role} is too large", setting.value.span)
    elif amount < 1 / limits.CHIP_COST and setting.name.text == "link_bandwidth":
        context.report(
            Code.TYPE_MISMATCH, f"{role} is too low to carry anything", setting.value.span
        )
    return amount
