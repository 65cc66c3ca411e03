"""The scopes of types, statements and expressions."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, ClassVar

from graticule_language.places import Span
from graticule_language.syntax import tree
from graticule_language.syntax.idioms import DERIVATIVES, is_gap
from graticule_language.syntax.scopes.hooks import Binder, Bound, Hooks, Parts, Use

Handlers = Mapping[type, Callable[[Any, Any], None]]


class ExpressionWalk(Hooks):
    def visit(self, node: object) -> None:
        if handler := self._HANDLERS.get(type(node)):
            handler(self, node)
        elif isinstance(node, tree.Node):
            for field in node.__dataclass_fields__:
                if field not in ("span", "name", "operator"):
                    self.visit(getattr(node, field))

    def _each(self, nodes: Iterable[object]) -> None:
        for node in nodes:
            self.visit(node)

    def _declare(self, scope: dict[str, Bound], binder: Binder, name: tree.Name) -> None:
        hidden = self._value(name.text) if scope is self.locals else scope.get(name.text)
        scope[name.text] = bound = Bound(binder, name)
        self.bind(bound, hidden)

    def _within(self, binder: Binder, names: Iterable[tree.Name], inner: object) -> None:
        outer, self.locals = self.locals, dict(self.locals)
        for name in names:
            self._declare(self.locals, binder, name)
        self.visit(inner)
        self.locals = outer

    def _value(self, text: str) -> Bound | None:
        if bound := self.locals.get(text):
            return bound
        if (bound := self.generics.get(text)) and bound.binder is Binder.SIZE_PARAMETER:
            return bound
        return None

    # Types

    def _named_type(self, node: tree.NamedType) -> None:
        first, *rest = parts = node.path.parts
        bound = None if rest or node.arguments else self.generics.get(first.text)
        if bound and bound.binder is Binder.TYPE_PARAMETER:
            self.local(first, bound, False)
            return
        self.free(parts, Use.TYPE)
        for argument in node.arguments or ():
            if not argument.text[:1].isdecimal():
                self.blade(argument, parts)

    def _unit_factor(self, node: tree.UnitFactor) -> None:
        self.free(node.parts, Use.UNIT)

    def _refined_type(self, node: tree.RefinedType) -> None:
        self.visit(node.base)
        start = node.fact.span.start
        self._within(Binder.SELF, [tree.Name(Span(start, start), "self")], node.fact)

    # Statements and expressions

    def _block(self, node: tree.Block) -> None:
        self._within(Binder.LET, (), (*node.statements, node.result))

    def _binding(self, node: tree.Binding) -> None:
        self.visit(node.type)
        self.visit(node.value)
        for name in _bound_by(node.pattern):
            self._declare(self.locals, Binder.VARIABLE if node.mutable else Binder.LET, name)

    def _assignment(self, node: tree.Assignment) -> None:
        self._place(node.target, True)
        self.visit(node.value)

    def _for(self, node: tree.For | tree.Comprehension) -> None:
        self.visit(node.range)
        inner = node.body if isinstance(node, tree.For) else node.item
        self._within(Binder.COUNTER, [node.index], inner)

    def _if(self, node: tree.If) -> None:
        self.visit(node.condition)
        self._within(Binder.LET, _bound_by(node.pattern) if node.pattern else (), node.then)
        self.visit(node.otherwise)

    def _binary(self, node: tree.Binary) -> None:
        self.visit(node.left)
        self.visit(node.right)

    def _number(self, node: tree.Number) -> None:
        self.visit(node.unit)

    def _name(self, node: tree.Name, written: bool = False) -> None:
        if bound := self._value(node.text):
            self.local(node, bound, written)
        else:
            self.free((node,), Use.VALUE)

    def _place(self, node: tree.Expression, written: bool = False) -> None:
        """A name with any fields and indices. To write a part is to write the whole."""
        if isinstance(node, tree.Name):
            self._name(node, written)
        elif isinstance(node, tree.Index):
            self._place(node.base, written)
            self.visit(node.index)
        elif not isinstance(node, tree.Field):
            self.visit(node)
        elif parts := self._path(node):
            self.free(parts, Use.VALUE)
        else:
            self._place(node.base, written)
            self.member(node.name, written)

    def _path(self, node: tree.Expression) -> Parts:
        """The names of `a.b.c`, unless it is anything else or starts with a local."""
        names = []
        while isinstance(node, tree.Field):
            names.append(node.name)
            node = node.base
        if isinstance(node, tree.Name) and node.text not in self.locals:
            return (node, *names[::-1])
        return ()

    def _call(self, node: tree.Call) -> None:
        callee, arguments = node.callee, node.arguments
        # A local cannot be called, so it shadows no function.
        parts = (callee,) if isinstance(callee, tree.Name) else self._path(callee)
        match parts, arguments:
            case (), _:
                self.visit(callee)
            case [tree.Name(text="versor") as name], [
                tree.Argument(value=tree.Name(text="self"))
            ] if (bound := self.locals.get("self")) and bound.binder is Binder.SELF:
                self.word(name)
            case [tree.Name(text="send")], [first, *_]:
                self._callee(parts, arguments)
                self._place(first.value, True)
                arguments = arguments[1:]
            case [tree.Name(text=text)], [first, *_] if text in DERIVATIVES:
                self._callee(parts, arguments)
                self._differentiated(first.value)
                arguments = arguments[1:]
            case _:
                self._callee(parts, arguments)
        self.visit(arguments)

    def _differentiated(self, node: tree.Expression) -> None:
        """The module may have its own function of such a name, so a local is still a local."""
        if function := self._path(node):
            self.free(function, Use.VALUE)  # even if a generic size has its name
        self.visit(node)
        for each in node.arguments if isinstance(node, tree.Call) else ():
            if isinstance(each.value, tree.Name) and is_gap(each):
                self.word(each.value)

    def _callee(
        self, parts: Parts, arguments: tuple[tree.Argument, ...], use: Use = Use.CALLEE
    ) -> None:
        self.free(parts, use)
        for argument in arguments:
            if argument.name:
                self.label(argument.name, parts)

    # Any other node is only a holder of its children.
    _HANDLERS: ClassVar[Handlers] = {
        tuple: _each,
        tree.NamedType: _named_type,
        tree.UnitFactor: _unit_factor,
        tree.RefinedType: _refined_type,
        tree.Block: _block,
        tree.Binding: _binding,
        tree.Assignment: _assignment,
        tree.For: _for,
        tree.Comprehension: _for,
        tree.If: _if,
        tree.Binary: _binary,
        tree.Number: _number,
        tree.Name: _name,
        tree.Field: _place,
        tree.Call: _call,
    }


def _bound_by(pattern: tree.Pattern) -> Iterator[tree.Name]:
    if isinstance(pattern, tree.Name):
        yield pattern
    else:
        for item in pattern.items:
            yield from _bound_by(item)
