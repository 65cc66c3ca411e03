"""The call that the cursor is in: what it calls, and which parameter is being given."""

from dataclasses import dataclass, replace

from graticule_ide import built_ins, signatures
from graticule_ide.half_typed.cursor import Cursor
from graticule_ide.half_typed.finishing import MARKER, Finished
from graticule_ide.signatures import Reader, heading, parameter_types, result_type
from graticule_ide.spiking import forms
from graticule_language.chips.vocabulary import Form, Parameter
from graticule_language.elaborate.declarations import definition
from graticule_language.elaborate.results import Header
from graticule_language.hypergraph import Size
from graticule_language.modules import keyword, parsed
from graticule_language.places import Declaration
from graticule_language.spiking import vocabulary
from graticule_language.syntax import chip_words, spiking_tree, tree
from graticule_language.types import NOTHING, UNKNOWN, Direction, Port, Struct, Type, is_known

_MORE = "…"
_PORTS = {"port: in T": Port(Direction.IN, UNKNOWN), "port: out T": Port(Direction.OUT, UNKNOWN)}
_PIN = built_ins.Function("at", ("column: int", "row: int"), "", "The tile, counted from 0.")


@dataclass(frozen=True, slots=True)
class Slot:
    name: str  # empty if it cannot be given by name
    label: str
    type: Type


@dataclass(frozen=True, slots=True)
class Callee:
    heading: str  # what comes before the parameters
    slots: tuple[Slot, ...]
    result: str
    documentation: str
    sizes: tuple[str, ...] = ()  # the generic ones, which are given only by name


@dataclass(frozen=True, slots=True)
class OpenCall:
    callee: Callee
    active: int | None  # None past the last parameter, or for a name that none has
    given: frozenset[str]  # the parameters that other arguments take
    depth: int  # of the call, among the marker's ancestors


def open_call(cursor: Cursor, finished: Finished) -> OpenCall | None:
    """The innermost call that has the marker among its arguments."""
    reader = Reader(cursor.db, cursor.declaration.module)
    nodes = finished.ancestors
    for depth in reversed(range(len(nodes) - 1)):
        node, child = nodes[depth : depth + 2]
        match node:
            case tree.Call() if isinstance(child, tree.Argument) and (
                form := _form(nodes[0], node)
            ):
                return _in_form(cursor, form, node, child, depth)
            case _ if isinstance(node, forms.Caller) and (
                words := forms.form_of(reader, nodes[: depth + 1])
            ):
                callee = _of_network(reader, words, nodes[: depth + 1])
                if call := _in_clause(cursor, callee, node, child, depth):
                    return call
            case spiking_tree.Population() if named := _named(reader, _parts(node.model)):
                return _in_clause(cursor, named, node, child, depth)
            case tree.Call() | tree.Instance() if isinstance(child, tree.Argument):
                named = _named(reader, _parts(node.callee))
                return _among(cursor, named, node.arguments, child, depth) if named else None
            case tree.Colocate(region=tree.Name(text="block")) if child in node.size:
                callee, position = _built_in(built_ins.FORMS["block"]), node.size.index(child)
                return OpenCall(callee, position if position < 2 else None, frozenset(), depth)
            case tree.Pin() if child is not node.member:
                return OpenCall(_built_in(_PIN), int(child is node.row), frozenset(), depth)
    return None


def declared_callee(reader: Reader, declaration: Declaration) -> Callee | None:
    db, name = reader.db, declaration.name
    kind, found = keyword(db, declaration), definition(db, declaration)
    documentation = parsed(db, declaration).documentation

    def slot(label: str, type_: Type) -> Slot:
        return Slot(label, signatures.parameter(reader, declaration, label, type_), type_)

    if isinstance(found, Struct):
        return Callee(name, tuple(map(slot, found.names, found.items)), "", documentation)
    if not isinstance(found, Header) or kind not in ("fn", "kernel", "system", "neuron"):
        return None
    sizes = tuple(each for each, stand_in in found.generics if isinstance(stand_in, Size))
    result = result_type(db, declaration, found)
    return Callee(
        heading(db, declaration, found),
        tuple(slot(each.name, type_) for each, type_ in parameter_types(db, declaration, found)),
        reader.type(result) if is_known(result) and result != NOTHING else "",
        documentation,
        sizes,
    )


def _form(item: tree.Node, call: tree.Call) -> Form | None:
    """If the call is a topology, a class or the like."""
    called = (each for each in chip_words.pieces(item) if isinstance(each, chip_words.Called))
    return next((each.form for each in called if each.call is call), None)


def _in_form(
    cursor: Cursor, form: Form, call: tree.Call, current: tree.Argument, depth: int
) -> OpenCall:
    def parameter(argument: tree.Argument) -> Parameter | None:
        name = argument.name.text if argument.name else None
        name = cursor.word.of(cursor.text) if name == MARKER else name
        return form.parameter(name, call.arguments.index(argument))

    slots = tuple(Slot(p.name, built_ins.chip_parameter(p), UNKNOWN) for p in form.parameters)
    others = (parameter(each) for each in call.arguments if each is not current)
    active = parameter(current)
    return OpenCall(
        Callee(".".join(_parts(call.callee)), slots, "", form.meaning),
        form.parameters.index(active) if active else None,
        frozenset(each.name for each in others if each),
        depth,
    )


def _of_network(reader: Reader, form: vocabulary.Form, nodes: forms.Nodes) -> Callee:
    subject = forms.subject_of(reader, nodes)
    slots = (
        Slot(x.name, forms.argument_label(reader, x, subject), forms.argument_type(x, subject))
        for x in form.arguments
    )
    return Callee(form.name, tuple(slots), "", form.meaning)


def _in_clause(
    cursor: Cursor, callee: Callee, node: forms.Caller, child: tree.Node, depth: int
) -> OpenCall | None:
    """A connection's two ends come before its arguments, and are never given by name."""
    call = None
    if isinstance(child, tree.Argument) and child in node.arguments:
        call = _among(cursor, callee, node.arguments, child, depth)
    if not isinstance(node, spiking_tree.Connect):
        return call
    ends = tuple(Slot("", each, UNKNOWN) for each in forms.ENDS)
    callee = replace(callee, slots=(*ends, *callee.slots))
    if isinstance(child, spiking_tree.Members):
        return OpenCall(callee, int(child is node.target), frozenset(), depth)
    active = None if call is None or call.active is None else len(ends) + call.active
    return call and replace(call, callee=callee, active=active)


def _parts(callee: tree.Expression | tree.Path) -> tuple[str, ...]:
    match callee:
        case tree.Path():
            return tuple(part.text for part in callee.parts)
        case tree.Name():
            return (callee.text,)
        case tree.Field(base=tree.Name() as alias):
            return alias.text, callee.name.text
    return ()


def _named(reader: Reader, parts: tuple[str, ...]) -> Callee | None:
    meaning = parts and reader.meaning(parts)
    if isinstance(meaning, Declaration):
        return declared_callee(reader, meaning)
    name = "" if meaning else ".".join(parts)
    function = built_ins.FUNCTIONS.get(name) or built_ins.FORMS.get(name)
    return _built_in(function) if function else None


def _built_in(function: built_ins.Function) -> Callee:
    slots = tuple(Slot("", each, _PORTS.get(each, UNKNOWN)) for each in function.parameters)
    return Callee(function.name, slots, function.result, function.documentation)


def _among(
    cursor: Cursor,
    callee: Callee,
    arguments: tuple[tree.Argument, ...],
    current: tree.Argument,
    depth: int,
) -> OpenCall:
    def name_of(argument: tree.Argument) -> str | None:
        name = argument.name.text if argument.name else None
        return cursor.word.of(cursor.text) if name == MARKER else name

    slots = [each.name for each in callee.slots]
    ordinary = [each for each in arguments if name_of(each) not in callee.sizes]
    taken = dict(zip(ordinary, slots, strict=False))
    given = frozenset(name_of(each) or taken.get(each, "") for each in arguments if each != current)
    if (name := name_of(current)) is not None:
        return OpenCall(callee, slots.index(name) if name in slots else None, given, depth)
    position = ordinary.index(current)
    if position >= len(slots):
        is_variadic = bool(slots) and callee.slots[-1].label == _MORE
        return OpenCall(callee, len(slots) - 1 if is_variadic else None, given, depth)
    if slots[position] and slots[position] in given:
        position = next(index for index, slot in enumerate([*slots, None]) if slot not in given)
    return OpenCall(callee, position if position < len(slots) else None, given, depth)
