"""The names that a declaration takes from its module."""

from collections import Counter
from collections.abc import Iterable

from graticule_language.syntax import tree

# Fields that hold a name being declared, or one that is not looked up in the module.
_NOT_REFERENCES = frozenset({"span", "name", "operator", "region", "vector", "alias", "pattern"})


def free_names(item: tree.Item) -> tuple[list[str], list[str]]:
    """The names of items, and of units, in source order."""
    walk = _Walk()
    walk.declaration(item)
    return list(walk.items), list(walk.units)


class _Walk:
    def __init__(self) -> None:
        self.items: dict[str, None] = {}
        self.units: dict[str, None] = {}
        self._locals: Counter[str] = Counter()
        self._generics: set[str] = set()

    def declaration(self, item: tree.Item) -> None:
        if not isinstance(item, tree.Function | tree.Kernel | tree.System):
            self._children(item)
            return
        generics = None if isinstance(item, tree.System) else item.generics
        self._generics = {parameter.name.text for parameter in generics or ()}
        self._locals.update(self._generics)
        # A signature does not see its own parameters.
        self._visit(item.parameters)
        if isinstance(item, tree.Function):
            self._visit(item.result)
        self._locals.update(parameter.name.text for parameter in item.parameters)
        self._visit(item.clauses if isinstance(item, tree.System) else item.body)

    def _visit(self, node: object) -> None:
        match node:
            case tree.Name(text=text):
                if not self._locals[text]:
                    self.items[text] = None
            case tuple():
                for each in node:
                    self._visit(each)
            case tree.Call(callee=tree.Name(text=text)):
                self.items[text] = None  # a local cannot be called, so it shadows no function
                self._visit(node.arguments)
                if text == "derivative" and node.arguments:
                    self._function_argument(node.arguments[0].value)
            case tree.UnitFactor():
                self.units[node.name.text] = None
            case tree.Path():
                self.items[node.parts[0].text] = None
            case tree.NamedType() if node.path.parts[0].text not in self._generics:
                self._visit(node.path)
            case tree.NamedType():
                pass
            case tree.If(pattern=tree.Name() | tree.TuplePattern() as pattern):
                self._visit((node.condition, node.otherwise))
                self._within(list(_bound_by(pattern)), node.then)
            case tree.Block():
                self._block(node)
            case tree.For() | tree.Comprehension():
                self._visit(node.range)
                inner = node.body if isinstance(node, tree.For) else node.item
                self._within([node.index.text], inner)
            case tree.Instance():
                self._visit((node.callee, *(each.range for each in node.replications)))
                self._within([each.index.text for each in node.replications], node.arguments)
            case tree.Replication():
                self._visit(node.range)
            case tree.RefinedType():
                self._visit(node.base)
                self._within(["self"], node.fact)
            case tree.Node():
                self._children(node)

    def _children(self, node: tree.Node) -> None:
        for field in node.__dataclass_fields__:
            if field not in _NOT_REFERENCES:
                self._visit(getattr(node, field))

    def _function_argument(self, argument: tree.Expression) -> None:
        if isinstance(argument, tree.Name):
            self.items[argument.text] = None

    def _block(self, block: tree.Block) -> None:
        bound: list[str] = []
        for statement in block.statements:
            self._visit(statement)
            if isinstance(statement, tree.Binding):
                names = list(_bound_by(statement.pattern))
                self._locals.update(names)
                bound += names
        self._visit(block.result)
        self._locals.subtract(bound)

    def _within(self, names: list[str], node: object) -> None:
        self._locals.update(names)
        self._visit(node)
        self._locals.subtract(names)


def _bound_by(pattern: tree.Pattern) -> Iterable[str]:
    if isinstance(pattern, tree.Name):
        return [pattern.text]
    return [name for item in pattern.items for name in _bound_by(item)]
