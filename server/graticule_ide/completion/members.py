"""Fields and blades: after a dot, as bare names, and between a type's angle brackets."""

from collections import Counter
from collections.abc import Iterable, Iterator

from graticule_ide.completion.items import Item, Kind, Rank
from graticule_ide.completion.site import Site
from graticule_ide.half_typed.finishing import MARKER
from graticule_language import names
from graticule_language.algebra.clifford import NULL_PAIR, SCALAR, Algebra, Blade, grade
from graticule_language.display import show_blades
from graticule_language.elaborate.declarations import definition
from graticule_language.hypergraph import Rule
from graticule_language.modules import declared_with, keyword
from graticule_language.names import Module
from graticule_language.places import Declaration
from graticule_language.syntax import tree
from graticule_language.types import Form, Quantity, Struct, as_record

_BLADES_SHOWN = 10


def of_value(site: Site) -> Iterator[Item]:
    fields = site.body.graph.with_rule(Rule.FIELD)
    source = next((edge.sources[0] for _, edge in fields if edge.detail.name == MARKER), None)
    found = None if source is None else site.body.type_of(source)
    match found and (as_record(found) or found):
        case Struct() as struct:
            for name, type_ in zip(struct.names, struct.items, strict=True):
                yield Item(name, Kind.FIELD, Rank.LOCAL, site.reader.type(type_))
        case Quantity(form=form) as quantity:
            spellings = (
                form.spellings or _as_named(site, form) or map(form.algebra.blade_name, form.blades)
            )
            blades = {
                name: parsed[0] for name in spellings if (parsed := form.algebra.parse_blade(name))
            }
            for name in site.shortlist(blades):
                yield _coefficient(site, quantity, name, blades[name])


def _as_named(site: Site, form: Form) -> tuple[str, ...]:
    """As a type with just these blades lists them: a moved point still has its x in `e032`."""
    home = form.algebra.declaration.module if form.algebra.size else site.path
    for module in dict.fromkeys((site.path, home)):
        for declaration in declared_with(site.db, module, "type"):
            named = definition(site.db, declaration)
            if not isinstance(named, Quantity) or named.form.algebra != form.algebra:
                continue
            if named.form.spellings and set(named.form.blades) == set(form.blades):
                return named.form.spellings
    return ()


def of_path(site: Site) -> Iterator[Item]:
    """After names that do not start with a local: a module, an algebra or a constant."""
    meaning = site.reader.meaning(site.scope.qualifier)
    if isinstance(meaning, Module):
        own = names.own_blade_algebras(site.db, meaning.path) if meaning.path else ()
        yield from bare_blades(site, own)
    elif isinstance(meaning, Declaration) and keyword(site.db, meaning) == "algebra":
        for algebra in _algebras(site, [meaning]):
            yield from _blades(site, algebra, algebra.blades, Rank.LOCAL)
    else:
        yield from of_value(site)


def bare_blades(site: Site, offered: Iterable[Declaration]) -> list[Item]:
    """Without `e`, which is left to the user, and those that two algebras have."""
    found = [
        item
        for algebra in _algebras(site, offered)
        for item in _blades(site, algebra, algebra.blades[1:], Rank.USED)
    ]
    owners = Counter(each.label for each in found)
    return [each for each in found if owners[each.label] == 1]


def listed_blades(site: Site) -> Iterator[Item]:
    item = site.finished.item
    if isinstance(item, tree.Algebra) and isinstance(site.ancestors[-2], tree.VectorUnit):
        return _null_vectors(item)
    return _type_arguments(site)


def _null_vectors(item: tree.Algebra) -> Iterator[Item]:
    """Those that can be given a unit, if the signature is written in plain numbers."""
    arguments = item.signature.arguments if isinstance(item.signature, tree.Call) else ()
    counts = [each.value.value for each in arguments if isinstance(each.value, tree.Number)]
    if len(counts) != 3:
        return
    positive, negative, null = counts
    named = {each.vector.text for each in item.units}
    vectors = {"e0": "the null vector"} if null == 1 else {}
    vectors |= dict.fromkeys(NULL_PAIR if positive and negative else (), "half of a null pair")
    for name, detail in vectors.items():
        if name not in named:
            yield Item(name, Kind.BLADE, Rank.LOCAL, detail)


def _type_arguments(site: Site) -> Iterator[Item]:
    """A type lists grades or blades, and never both."""
    type_ = site.ancestors[-2]
    meaning = site.reader.meaning(site.scope.qualifier) if site.scope.qualifier else None
    if not isinstance(type_, tree.NamedType) or not isinstance(meaning, Declaration):
        return
    listed = [each.text for each in type_.arguments or () if each.text not in (MARKER, "")]
    for algebra in _algebras(site, [meaning]):
        if all(map(str.isdecimal, listed)):
            grades = (each for each in range(algebra.size + 1) if str(each) not in listed)
            yield from (_grade(algebra, each) for each in grades)
        if not any(map(str.isdecimal, listed)):
            taken = {parsed[0] for parsed in map(algebra.parse_blade, listed) if parsed}
            yield from _blades(
                site, algebra, (b for b in algebra.blades if b not in taken), Rank.OWN
            )


def _algebras(site: Site, declarations: Iterable[Declaration]) -> list[Algebra]:
    found = (definition(site.db, each) for each in declarations)
    return [each for each in found if isinstance(each, Algebra)]


def _blades(site: Site, algebra: Algebra, blades: Iterable[Blade], rank: Rank) -> Iterator[Item]:
    named = {algebra.blade_name(blade): blade for blade in blades}
    owner = site.reader.name(algebra.declaration)
    for name in site.shortlist(named):
        yield Item(name, Kind.BLADE, rank, f"{owner}<{grade(named[name])}>")


def _grade(algebra: Algebra, number: int) -> Item:
    blades = algebra.of_grades([number])
    more = ", …" if len(blades) > _BLADES_SHOWN else ""
    detail = show_blades(algebra, blades[:_BLADES_SHOWN]) + more
    return Item(str(number), Kind.WORD, Rank.LOCAL, detail, f"The blades of grade {number}.")


def _coefficient(site: Site, quantity: Quantity, name: str, blade: Blade) -> Item:
    unit = quantity.coefficient_unit(blade)
    what = "The scalar part" if blade == SCALAR else f"A coefficient of grade {grade(blade)}"
    fixed = ", fixed by the type" if blade in dict(quantity.form.fixed) else ""
    return Item(name, Kind.FIELD, Rank.LOCAL, site.reader.type(Quantity(unit)), f"{what}{fixed}.")
