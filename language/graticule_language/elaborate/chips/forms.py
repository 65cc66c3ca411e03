"""The parts of a chip that are written like calls: topologies, maps, classes and resources."""

from collections.abc import Mapping
from typing import Any

from graticule_language.chips import Chip
from graticule_language.chips.blueprint import (
    Between,
    Borrowed,
    LinkRule,
    NodeRule,
    Settings,
    Shape,
    Similarity,
    Steps,
    Style,
)
from graticule_language.chips.fabric import LinkKind
from graticule_language.chips.interconnects import Interconnect
from graticule_language.chips.vocabulary import CALLS, MAP, TOPOLOGIES, Form, Parameter, Sort
from graticule_language.diagnostics import Code
from graticule_language.elaborate import declarations, routines
from graticule_language.elaborate.chips import values
from graticule_language.elaborate.chips.selections import selection
from graticule_language.elaborate.context import Context
from graticule_language.places import Span
from graticule_language.prose import counted, listed_names
from graticule_language.syntax import tree
from graticule_language.syntax.idioms import dotted, items

_PLAIN = {
    Sort.COUNT: values.count,
    Sort.AMOUNT: values.amount,
    Sort.FLAG: values.flag,
    Sort.TEXT: values.text,
    Sort.WORD: values.word,
    Sort.WORDS: values.words,
    Sort.STEP: values.step,
    Sort.POINT: values.point,
    Sort.POINTS: values.points,
}
_WAYS = ("between", "pairs", "step", "among")


class Reader:
    """Reads values by their sort. It gives None once it has reported an error."""

    def __init__(self, context: Context, node_sets: frozenset[str] = frozenset()) -> None:
        self._context, self._sets = context, node_sets
        self.link_settings: Settings = ()
        """The chip's own, against which those of a class are checked."""

    def read(self, parameter: Parameter, value: tree.Expression) -> Any:
        context = self._context
        match parameter.sort:
            case Sort.TOPOLOGY:
                return self._topology(value, is_part=parameter.name != "topology")
            case Sort.NODES:
                return selection(context, value, self._sets)
            case Sort.TWO_SIDES:
                return self._sides(parameter, value)
            case Sort.ADDRESSES:
                return values.addresses(context, value)
            case Sort.PAIRS:
                return values.pairs(context, value)
            case Sort.INTERCONNECT:
                return self._interconnect(parameter, value)
            case sort if sort in CALLS:
                return self._calls(parameter, value)
        return _PLAIN[parameter.sort](context, parameter, value)

    def check_link(self, stated: Mapping[str, Any], spans: Mapping[str, Span]) -> None:
        kind = stated.get("kind", dict(self.link_settings).get("kind"))
        if "depth" in stated and kind is not LinkKind.BUFFERED:
            hint = "make its kind `buffered`"
            message = "only a buffered link has a depth"
            self._context.report(Code.TYPE_MISMATCH, message, spans["depth"], hint)
        if stated.get("one_way") and kind is LinkKind.BUS:
            self._context.report(Code.TYPE_MISMATCH, "a bus cannot be one-way", spans["one_way"])

    def _topology(self, value: tree.Expression, is_part: bool) -> Shape | Borrowed | None:
        context = self._context
        match value:
            case tree.Call(callee=tree.Name(text="shared")) if is_part:
                values.refuse(context, value, "`shared()` has no tiles to make a part of")
            case tree.Call(callee=tree.Name(text=name)) if name in TOPOLOGIES:
                found = self._arguments(TOPOLOGIES[name], name, value)
                return Shape(name, tuple(found[0].items()), value.span) if found else None
            case tree.Call(callee=tree.Name() as unknown):
                context.report_unknown("topology", unknown, TOPOLOGIES)
            case tree.Name(text=name) if name in TOPOLOGIES and not context.resolve((value,)):
                required = (each.name for each in TOPOLOGIES[name].parameters if not each.example)
                message = f"this topology is written `{name}({', '.join(required)})`"
                context.report(Code.UNKNOWN_NAME, message, value.span)
            case _ if parts := dotted(value):
                return self._borrowed(tree.Path(value.span, parts))
            case _:
                message = "a topology is a chip's name, or a form such as `grid(columns, rows)`"
                hint = f"the forms are {listed_names(TOPOLOGIES)}"
                context.report(Code.UNKNOWN_NAME, message, value.span, hint)
        return None

    def _borrowed(self, path: tree.Path) -> Borrowed | None:
        declaration = routines.named(self._context, path, "chip")
        found = declaration and declarations.definition(self._context.db, declaration)
        if not isinstance(found, Chip):
            self._context.is_whole = False
        elif found.grid is None:
            message = f"`{found.name}` has no tiles to make a topology of"
            self._context.report(Code.TYPE_MISMATCH, message, path.span)
        else:
            return Borrowed("_".join(each.text for each in path.parts), found.blueprint, path.span)
        return None

    def _sides(self, parameter: Parameter, value: tree.Expression) -> Between | None:
        if not (isinstance(value, tree.TupleValue) and len(value.items) == 2):
            message = f"`{parameter.name}` is two choices of nodes, as in `{parameter.example}`"
            values.refuse(self._context, value, message)
            return None
        sides = values.whole([selection(self._context, each, self._sets) for each in value.items])
        return Between(*sides) if sides else None

    def _interconnect(self, parameter: Parameter, value: tree.Expression) -> Interconnect | None:
        if not (isinstance(value, tree.Call) and isinstance(name := value.callee, tree.Name)):
            message = f"an interconnect is written like `{parameter.example}`"
            values.refuse(self._context, value, message)
            return None
        given = self._arguments(CALLS[parameter.sort], name.text, value)
        return Interconnect(name.text, **given[0]) if given else None

    def _calls(self, parameter: Parameter, value: tree.Expression) -> tuple[object, ...] | None:
        context, form = self._context, CALLS[parameter.sort]
        seen: dict[str, Span] = {}
        found: list[object | None] = []
        for call in items(value):
            if not (isinstance(call, tree.Call) and isinstance(name := call.callee, tree.Name)):
                example = parameter.example[1:-1] or "map(0.5, shift = (1, 0))"
                message = f"an item of `{parameter.name}` is written like `{example}`"
                values.refuse(context, call, message)
                return None
            if form is MAP and name.text != MAP.name:
                context.report_unknown("kind of map", name, (), [MAP.name])
            elif form is not MAP and seen.setdefault(name.text, name.span) != name.span:
                context.report_repeat(f"a {form.name}", name, seen[name.text])
            given = self._arguments(form, name.text, call)
            found.append(given and self._made(parameter.sort, name, *given))
        return values.whole(found)

    def _made(
        self, sort: Sort, name: tree.Name, given: dict[str, Any], spans: Mapping[str, Span]
    ) -> object | None:
        if sort is Sort.MAPS:
            return Similarity(**given)
        if sort is Sort.RESOURCES:
            return name.text, given["count"]
        if sort is Sort.LINK_CLASSES:
            return self._link_rule(name, given, spans)
        if name.text in ("all", "edge"):
            values.refuse(self._context, name, f"`{name.text}` has a meaning of its own")
        nodes = given.pop("nodes", None)
        return NodeRule(Style(name.text, tuple(given.items())), name.span, nodes)

    def _link_rule(
        self, name: tree.Name, given: dict[str, Any], spans: Mapping[str, Span]
    ) -> LinkRule:
        ways = {way: given.pop(way) for way in _WAYS if way in given}
        sides = {side: given.pop(side, None) for side in ("from", "to")}
        for extra in list(ways)[1:]:
            message = f"a class has only one of {listed_names(_WAYS, 'or')}"
            self._context.report(Code.TYPE_MISMATCH, message, spans[extra])
        for side in (each for each in sides if sides[each] and "step" not in ways):
            self._context.report(Code.TYPE_MISMATCH, f"`{side}` goes with `step`", spans[side])
        if "step" in ways:
            ways["step"] = Steps(ways["step"], *sides.values())
        if "among" in ways:
            given.setdefault("kind", LinkKind.BUS)
        self.check_link(given, spans)
        return LinkRule(
            Style(name.text, tuple(given.items())), name.span, next(iter(ways.values()), None)
        )

    def _arguments(
        self, form: Form, name: str, call: tree.Call
    ) -> tuple[dict[str, Any], dict[str, Span]] | None:
        context, is_sound = self._context, True
        given: dict[str, Any] = {}
        spans: dict[str, Span] = {}
        for position, argument in enumerate(call.arguments):
            parameter = form.parameter(argument.name.text if argument.name else None, position)
            if parameter and parameter.name not in given:
                given[parameter.name] = self.read(parameter, argument.value)
                spans[parameter.name] = argument.value.span
                continue
            is_sound = False
            if parameter:
                message = f"`{parameter.name}` is given twice"
                context.report(Code.TYPE_MISMATCH, message, argument.span)
            elif argument.name:
                known = (each.name for each in form.parameters)
                context.report_unknown(f"argument of `{name}`", argument.name, known)
            else:
                most = counted(len(form.parameters[: form.by_position]), "argument")
                rest = "" if form.by_position is None else " without a name"
                context.report(Code.TYPE_MISMATCH, f"`{name}` takes {most}{rest}", argument.span)
        missing = [p.name for p in form.parameters if not p.example and p.name not in given]
        if missing and is_sound:
            context.report(Code.TYPE_MISMATCH, f"`{name}` needs {listed_names(missing)}", call.span)
        return (given, spans) if is_sound and not missing and None not in given.values() else None
