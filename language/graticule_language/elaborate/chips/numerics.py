"""Reads a chip's numeric settings, and checks that they agree with one another."""

from collections.abc import Mapping
from typing import Any

from graticule_language.chips.blueprint import Blueprint
from graticule_language.chips.numerics import Numerics, offers
from graticule_language.chips.vocabulary import NUMBER_SETTINGS, REAL_FORMATS
from graticule_language.diagnostics import Code
from graticule_language.elaborate.context import Context
from graticule_language.syntax import tree
from graticule_language.syntax.idioms import head_name, items

_OF_FORMATS = ("emulated", "format_costs", "default_format", "exact_formats")


def numerics(
    context: Context,
    settings: Mapping[str, tree.Setting],
    stated: Mapping[str, Any],
    blueprint: Blueprint,
) -> Numerics:
    given = {each.name: stated[each.name] for each in NUMBER_SETTINGS if each.name in stated}
    found = Numerics(**given)
    styles = (rule.style.over(blueprint.node_settings) for rule in blueprint.node_rules)
    classes = [blueprint.node, *(style.node_class() for style in styles)]
    for setting in (each for each in _OF_FORMATS if each in settings):
        for name in filter(None, map(head_name, items(settings[setting].value))):
            if setting == "format_costs" and name.text not in REAL_FORMATS:
                context.report_unknown("format for `real`", name, REAL_FORMATS)
            elif not any(offers(each.formats, name.text) for each in classes):
                message = f"`{name.text}` is not among this chip's `formats`"
                context.report(Code.TYPE_MISMATCH, message, name.span, "add it there")
    if found.fixed_bits and found.fixed_bits < (found.word_bits or 0):
        message = f"`fixed_bits` is less than one word of {found.word_bits} bits"
        context.report(Code.TYPE_MISMATCH, message, settings["fixed_bits"].value.span)
    return found
