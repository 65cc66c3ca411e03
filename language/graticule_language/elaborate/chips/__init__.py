"""`chip` declarations."""

from collections.abc import Iterable, Mapping
from typing import Any

from graticule_language.chips import COST_SETTINGS, Chip, Family, Grid
from graticule_language.chips.assembly import Survey, survey
from graticule_language.chips.blueprint import Blueprint, Settings
from graticule_language.chips.spiking import Spiking
from graticule_language.chips.vocabulary import (
    LINK_SETTINGS,
    NODE_SETTINGS,
    SETTINGS,
    SPIKING_SETTINGS,
    Parameter,
)
from graticule_language.diagnostics import Code
from graticule_language.elaborate import declarations
from graticule_language.elaborate.chips.forms import Reader
from graticule_language.elaborate.chips.numerics import numerics
from graticule_language.elaborate.context import Context
from graticule_language.elaborate.settings import settings_by_name
from graticule_language.places import Declaration
from graticule_language.query import Database, query
from graticule_language.syntax import tree
from graticule_language.syntax.chip_words import node_sets

_OF_TILES = ("classes", "links", "boundary", "dead", "broken")
_RENAMED = {"classes": "node_rules", "links": "link_rules", "topology": "shape"}


def chip(db: Database, declaration: Declaration) -> Chip | None:
    """None if the declaration is not a chip, or has errors."""
    definition = declarations.definition(db, declaration)
    return definition if isinstance(definition, Chip) else None


def declare(context: Context, item: tree.Described) -> Chip | None:
    settings = _settings(context, item)
    if "topology" not in settings:
        message = f"the chip `{item.name.text}` needs a topology"
        context.report(Code.SYNTAX, message, item.name.span, "as in `topology = grid(3, 3);`")
    stated = _values(context, item, settings)
    if not context.is_whole or None in stated.values():
        return None
    family = stated.get("family", Family.MESH)
    blueprint = Blueprint(
        node_settings=_among(stated, NODE_SETTINGS),
        link_settings=_among(stated, LINK_SETTINGS, "link_"),
        **{_RENAMED.get(n, n): stated[n] for n in ("topology", "pitch", *_OF_TILES) if n in stated},
    )
    numbers = numerics(context, settings, stated, blueprint)
    grid = None
    if blueprint.form == "shared":
        _check_untiled(context, family, settings)
    else:
        extent, faults = _survey(context.db, blueprint)
        for fault in faults:
            context.report(*fault)
        grid = Grid(*extent)
    if not context.is_whole:
        return None
    places = tuple((name, context.place(each.value.span)) for name, each in settings.items())
    costs = tuple((name, stated[name]) for name in COST_SETTINGS if name in stated)
    attachment = stated.get("attachment")
    cores = Spiking(**dict(_among(stated, SPIKING_SETTINGS)))
    return Chip(
        context.declaration, family, grid, blueprint, costs, places, numbers, attachment, cores
    )


@query
def _survey(db: Database, blueprint: Blueprint) -> Survey:
    return survey(blueprint)


def _settings(context: Context, item: tree.Described) -> dict[str, tree.Setting]:
    def unknown(name: tree.Name) -> None:
        context.report_unknown("chip setting", name, SETTINGS)

    settings = settings_by_name(context, item.settings, SETTINGS, unknown)
    for requirement in item.requirements:
        context.report(Code.SYNTAX, "a chip has settings, not requirements", requirement.span)
    return settings


def _values(
    context: Context, item: tree.Described, settings: Mapping[str, tree.Setting]
) -> dict[str, Any]:
    reader = Reader(context, node_sets(item))
    stated = {
        name: reader.read(SETTINGS[name], each.value)
        for name, each in settings.items()
        if name != "links"
    }
    reader.link_settings = _among(stated, LINK_SETTINGS, "link_")
    if all(value is not None for _, value in reader.link_settings):
        spans = {name.removeprefix("link_"): each.value.span for name, each in settings.items()}
        reader.check_link(dict(reader.link_settings), spans)
    if "links" in settings:
        stated["links"] = reader.read(SETTINGS["links"], settings["links"].value)
    return stated


def _among(stated: Mapping[str, Any], group: Iterable[Parameter], prefix: str = "") -> Settings:
    names = (each.name for each in group)
    return tuple((name, stated[prefix + name]) for name in names if prefix + name in stated)


def _check_untiled(context: Context, family: Family, settings: Mapping[str, tree.Setting]) -> None:
    if family is Family.MESH:
        message = "a mesh chip has tiles, so its topology is one such as `grid(columns, rows)`"
        context.report(Code.TYPE_MISMATCH, message, settings["topology"].value.span)
    for name in (each for each in _OF_TILES if each in settings):
        message = f"a chip without tiles has no `{name}`"
        context.report(Code.TYPE_MISMATCH, message, settings[name].name.span)
