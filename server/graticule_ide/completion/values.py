"""What can stand in an expression: locals, ports, functions, constants and argument names."""

from collections.abc import Iterator
from itertools import pairwise

from graticule_ide import built_ins
from graticule_ide.completion import members
from graticule_ide.completion.declared import declarations
from graticule_ide.completion.fitting import fits
from graticule_ide.completion.items import Item, Kind, Rank, call_snippet
from graticule_ide.completion.site import Site
from graticule_language import names
from graticule_language.requirements import ERROR_MEASURES, RATE_MEASURES
from graticule_language.syntax import spiking_tree, tree
from graticule_language.syntax.idioms import DERIVATIVES, is_gap
from graticule_language.syntax.scopes import Binder
from graticule_language.types import UNKNOWN, Direction, Port, Quantity

_ONLY_WITHIN = {
    "send": tree.Kernel, "recv": tree.Kernel, "assert": tree.Test, "assert_near": tree.Test,
}  # fmt: skip
_GEOMETRIC = (">>", "^", "&", "|")
_VALUES = ("fn", "const", "struct", "algebra", "mesh")


def values(site: Site) -> Iterator[Item]:
    if site.scope.qualifier:
        yield from declarations(site, _VALUES, called=True)
        yield from members.of_path(site)
        return
    yield from argument_names(site)
    if port := wanted_port(site):
        yield from _ports(site, port)
    elif site.call and site.call.callee.heading in DERIVATIVES and site.call.active == 0:
        yield from declarations(site, ("fn",))
    else:
        yield from _gap(site)
        yield from _locals(site)
        yield from _unshadowed(site)


def _gap(site: Site) -> Iterator[Item]:
    """In the call that a derivative is taken of, until one argument has been chosen."""
    match site.ancestors[-5:-1]:
        case [
            tree.Call(callee=tree.Name(text=name), arguments=[first, *_]),
            tree.Argument() as subject,
            tree.Call(arguments=arguments),
            tree.Argument(),
        ] if name in DERIVATIVES and first is subject and not any(map(is_gap, arguments)):
            if site.reader.meaning((name,)) is None:
                yield Item.of(built_ins.GAP["_"], Kind.WORD)


def argument_names(site: Site) -> Iterator[Item]:
    call, argument = site.call, site.ancestors[-2]
    if call is None or not isinstance(argument, tree.Argument):
        return
    is_written = argument.name is site.ancestors[-1]
    if argument.name and not is_written:
        return
    slots = [(each.name, each.label) for each in call.callee.slots]
    for name, label in (*slots, *((size, f"{size}: int") for size in call.callee.sizes)):
        if name and name not in call.given:
            text = name if is_written else f"{name} = "
            yield Item(text.rstrip(), Kind.FIELD, Rank.OWN, label, text=text, keys=name)


def wanted_port(site: Site) -> Port | None:
    """The parameter's type, if the marker is where a port or a channel is passed."""
    call = site.call
    if call is None or call.active is None:
        return None
    wanted = call.callee.slots[call.active].type
    between = site.ancestors[call.depth + 2 :]
    is_passed = all(
        isinstance(outer, tree.Index) and outer.base is inner for outer, inner in pairwise(between)
    )
    return wanted if is_passed and isinstance(wanted, Port) else None


def _ports(site: Site, wanted: Port) -> Iterator[Item]:
    for name, bound in site.scope.locals.items():
        port = site.type_of(bound)
        if isinstance(port, Port) and port.direction in (None, wanted.direction):
            rank = Rank.FITTING if fits(port.token, wanted.token) else Rank.LOCAL
            yield Item(name, Kind.PORT, rank, site.reader.binding(name, port))


def _locals(site: Site) -> Iterator[Item]:
    scope = site.scope
    matching = [each for each in scope.locals.values() if site.matches(each.name.text)]
    parent = site.ancestors[-2]
    is_geometric = isinstance(parent, tree.Binary) and parent.operator.text in _GEOMETRIC
    for bound in sorted(matching, key=lambda each: each.name.span, reverse=True):
        name, type_ = bound.name.text, site.type_of(bound)
        if isinstance(type_, Port):
            yield from _port_as_value(site, name, type_)
        elif name not in ("", "_"):
            is_operand = is_geometric and isinstance(type_, Quantity) and not type_.form.is_real
            rank = Rank.FITTING if is_operand or fits(type_, site.wanted) else Rank.LOCAL
            yield Item(
                name, Kind.VARIABLE, rank, "" if type_ == UNKNOWN else site.reader.type(type_)
            )
    for name, bound in scope.generics.items():
        if bound.binder is Binder.SIZE_PARAMETER and name not in scope.locals:
            yield Item(name, Kind.CONSTANT, Rank.LOCAL, "int")
    if site.is_within(tree.Requirement) and site.call is None:
        of_function = (*ERROR_MEASURES, *RATE_MEASURES) if site.is_within(tree.Function) else ()
        measures = built_ins.MEASURES if site.is_within(tree.System) else of_function
        yield from (Item.of(built_ins.MEASURES[each], Kind.WORD) for each in measures)


def _port_as_value(site: Site, name: str, port: Port) -> Iterator[Item]:
    """A port is no value, so in a kernel it comes with the call that uses it."""
    detail = site.reader.binding(name, port)
    indices = "".join(f"[${number}]" for number in range(1, len(port.shape) + 1))
    is_call = site.is_within(tree.Kernel) and not site.is_followed_by("[")
    if site.is_within(tree.Requirement) or (site.is_within(tree.Instance) and site.call is None):
        yield Item(name, Kind.PORT, Rank.LOCAL, detail)
    elif is_call and port.direction is Direction.IN:
        rank = Rank.FITTING if fits(port.token, site.wanted) else Rank.LOCAL
        text = f"recv({name}[" if port.shape else f"recv({name})"
        yield Item(name, Kind.PORT, rank, detail, text=text, snippet=f"recv({name}{indices})$0")
    elif is_call and "let" in site.finished.expected:
        text = f"send({name}[" if port.shape else f"send({name}, "
        snippet = f"send({name}{indices}, $0);"
        yield Item(name, Kind.PORT, Rank.LOCAL, detail, text=text, snippet=snippet)


def nodes(site: Site) -> Iterator[Item]:
    item = site.finished.item
    for clause in item.clauses if isinstance(item, tree.System) else ():
        if isinstance(clause, tree.Instance) and clause.name.text:
            written = (clause.name, *clause.replications)
            head = "".join(each.span.of(site.cursor.text) for each in written)
            detail = f"node {head} = {clause.callee.span.of(site.cursor.text)}"
            yield Item(clause.name.text, Kind.NODE, Rank.LOCAL, detail)


def _unshadowed(site: Site) -> Iterator[Item]:
    """A local hides a value of its name, but not a function."""
    blades = members.bare_blades(site, names.blade_algebras(site.db, site.path))
    own = built_ins.IN_NEURONS if isinstance(site.finished.item, spiking_tree.Neuron) else {}
    constants = (Item.of(each, Kind.CONSTANT) for each in {**built_ins.CONSTANTS, **own}.values())
    undeclared = (
        each
        for each in (*blades, *_built_in_functions(site), *constants)
        if site.reader.meaning((each.label,)) is None
    )
    for each in (*declarations(site, _VALUES, called=True), *undeclared):
        if each.kind in (Kind.FUNCTION, Kind.STRUCT) or each.label not in site.scope.locals:
            yield each


def _built_in_functions(site: Site) -> Iterator[Item]:
    functions = [*built_ins.FUNCTIONS.values()]
    if (subject := site.scope.locals.get("self")) and subject.binder is Binder.SELF:
        functions.append(built_ins.FORMS["versor"])
    for each in functions:
        within = _ONLY_WITHIN.get(each.name, tree.Node)
        if site.matches(each.name) and isinstance(site.finished.item, within):
            yield built_in_call(site, each)


def built_in_call(site: Site, function: built_ins.Function) -> Item:
    placeholders = [each.partition(":")[0] for each in function.parameters if each != "…"]
    snippet = None if site.is_followed_by("(") else call_snippet(function.name, placeholders)
    name, signature = function.name, function.signature
    rank = Rank.OWN if name in _ONLY_WITHIN else Rank.BUILT_IN
    return Item(name, Kind.FUNCTION, rank, signature, function.documentation, None, snippet)
