"""Names that one kind of clause asks for: types, chips, settings, regions and the like."""

from collections.abc import Iterator
from dataclasses import replace

from graticule_ide import built_ins
from graticule_ide.completion.declared import declarations, described
from graticule_ide.completion.items import Item, Kind, Rank
from graticule_ide.completion.site import Site
from graticule_ide.completion.values import built_in_call
from graticule_language import modules
from graticule_language.chips import Chip, Family
from graticule_language.elaborate.declarations import definition
from graticule_language.imports import BUILT_IN_CHIPS
from graticule_language.names import built_in_chip
from graticule_language.places import Declaration
from graticule_language.syntax import tree
from graticule_language.syntax.scopes import Binder

_EVERYDAY_TYPES = ("real", "int", "bool")
_SETTINGS = {
    "chip": built_ins.CHIP_SETTINGS,
    "policy": built_ins.POLICY_SETTINGS,
    "mesh": built_ins.MESH_SETTINGS,
}


def types(site: Site) -> Iterator[Item]:
    item = site.finished.item
    if isinstance(item, tree.Blades):
        yield from declarations(site, ("algebra",))
        return
    if isinstance(item, tree.Function | tree.Kernel) and site.ancestors[1] in (item.generics or ()):
        yield Item("int", Kind.TYPE, Rank.LOCAL, "int", "Makes the generic parameter a size.")
        return
    is_real = isinstance(item, tree.Spiking) and not site.is_within(tree.Binding)
    yield from declarations(site, ("type",) if is_real else ("type", "struct", "algebra"))
    if site.scope.qualifier:
        return
    for name, bound in site.scope.generics.items():
        if bound.binder is Binder.TYPE_PARAMETER:
            yield Item(name, Kind.TYPE_PARAMETER, Rank.LOCAL)
    for name, each in built_ins.TYPES.items():
        if site.reader.meaning((name,)) is None and (name == "real" or not is_real):
            _, _, widths = each.signature.removesuffix(">").partition("<")
            stops = (f"${{{n}:{width}}}" for n, width in enumerate(widths.split(", "), 1))
            takes_widths = widths and not site.is_followed_by("<")
            yield replace(
                Item.of(each, Kind.TYPE, Rank.OWN if name in _EVERYDAY_TYPES else Rank.BUILT_IN),
                snippet=f"{name}<{', '.join(stops)}>" if takes_widths else None,
            )


def targets(site: Site) -> Iterator[Item]:
    node, path = site.ancestors[-3:-1]
    if isinstance(node, tree.Instance | tree.Link):
        yield from chips(site)
        return
    if not isinstance(node, tree.Targets) or path is node.policy:
        yield from declarations(site, ("policy",))
        return
    named = {tuple(part.text for part in each.parts) for each in node.chips}
    for each in chips(site):
        parts = (*site.scope.qualifier, each.label)
        if parts not in named and _can_run(site, parts):
            yield each


def _can_run(site: Site, parts: tuple[str, ...]) -> bool:
    """Whether the chip is of a family that takes what is being declared."""
    meaning = site.reader.meaning(parts) or built_in_chip(site.db, parts[-1])
    chip = definition(site.db, meaning) if isinstance(meaning, Declaration) else None
    if not isinstance(chip, Chip):
        return True
    if site.is_within(tree.Spiking):
        return chip.family in (Family.CPU, Family.SPIKING)
    return chip.family is not Family.SPIKING


def chips(site: Site) -> list[Item]:
    offers = [*declarations(site, ("chip",))]
    if not site.scope.qualifier:
        own = {each.label for each in offers}
        offers += (
            described(site, chip, Rank.OWN)
            for chip in modules.declarations(site.db, BUILT_IN_CHIPS)
            if modules.keyword(site.db, chip) == "chip"
            if chip.name not in own
        )
    return offers


def kernels(site: Site) -> Iterator[Item]:
    return declarations(site, ("kernel", "system"), called=True)


def settings(site: Site) -> Iterator[Item]:
    item = site.finished.item
    known = (
        _SETTINGS[item.keyword] if isinstance(item, tree.Described) else built_ins.NETWORK_SETTINGS
    )
    given = {each.name.text for each in item.children() if isinstance(each, tree.Setting)}
    for name, each in known.items():
        if name not in given:
            value = each.signature.removeprefix(f"{name} = ").removesuffix(";")
            snippet = None if site.is_followed_by("=") else f"{name} = ${{1:{value}}};"
            yield replace(Item.of(each, Kind.SETTING, Rank.LOCAL), snippet=snippet)


def words(site: Site) -> Iterator[Item]:
    match site.ancestors[-2]:
        case tree.Algebra():
            yield built_in_call(site, built_ins.FORMS["clifford"])
        case tree.Requirement() if isinstance(site.finished.item, tree.Described):
            yield from (Item.of(each, Kind.WORD) for each in built_ins.MESH_REQUIREMENTS.values())
        case tree.Colocate():
            for name, each in built_ins.REGIONS.items():
                form = built_ins.FORMS.get(name)
                snippet = built_in_call(site, form).snippet if form else None
                yield replace(Item.of(each, Kind.WORD), snippet=snippet)
