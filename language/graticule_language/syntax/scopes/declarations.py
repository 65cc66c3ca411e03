"""The scopes of declarations and of their clauses."""

from collections.abc import Iterable, Sequence
from typing import ClassVar

from graticule_language.externals import RESULT
from graticule_language.syntax import chip_words, spiking_tree, tree
from graticule_language.syntax.idioms import items, measure_name
from graticule_language.syntax.scopes.expressions import ExpressionWalk, Handlers
from graticule_language.syntax.scopes.hooks import Binder, Bound, Use

_PART_BINDERS: dict[type, Binder] = {
    spiking_tree.Population: Binder.POPULATION,
    spiking_tree.Coincidence: Binder.COINCIDENCE,
    spiking_tree.Connect: Binder.CONNECTION,
}


class ScopeWalk(ExpressionWalk):
    def _routine(self, item: tree.Function | tree.Kernel | tree.System) -> None:
        for generic in () if isinstance(item, tree.System) else item.generics or ():
            self.visit(generic)
            binder = Binder.SIZE_PARAMETER if generic.type else Binder.TYPE_PARAMETER
            self._declare(self.generics, binder, generic.name)
        # A signature does not see its own parameters.
        self.visit(item.parameters)
        self.visit(item.result if isinstance(item, tree.Function) else None)
        self.visit(None if isinstance(item, tree.Kernel) else item.targets)
        self.visit(item.requirement if isinstance(item, tree.Function) else None)
        for each in item.parameters:
            binder = Binder.PORT if each.direction else Binder.PARAMETER
            self._declare(self.locals, binder, each.name)
        if isinstance(item, tree.System):
            self._clauses(item.clauses)
        else:
            self.visit(item.external if isinstance(item, tree.Function) else None)
            self.visit(item.body)

    def _external(self, node: tree.External) -> None:
        for each in node.arguments:
            is_word = isinstance(each.value, tree.Name) and each.value.text == RESULT
            self.visit(None if is_word and RESULT not in self.locals else each.value)

    def _targets(self, node: tree.Targets) -> None:
        for path in filter(None, (*node.chips, node.policy)):
            self.free(path.parts, Use.CHIP)

    def _struct(self, item: tree.Struct) -> None:
        fields: dict[str, Bound] = {}
        for field in item.fields:
            self.visit(field.type)
            self._declare(fields, Binder.FIELD, field.name)

    def _algebra(self, item: tree.Algebra) -> None:
        self._form(item.signature)
        for entry in item.units:
            self.blade(entry.vector, ())
            self.visit(entry.unit)

    def _setting(self, node: tree.Setting) -> None:
        self.setting(node.name)
        if node.name.text != "positions":
            self.visit(node.value)
            return
        # A policy names the nodes of whichever system uses it.
        for each in items(node.value):
            self._form(each)

    def _described(self, item: tree.Described) -> None:
        for requirement in item.requirements:
            (self._form if item.keyword == "mesh" else self._condition)(requirement.condition)
        if item.keyword != "chip":
            self.visit(item.settings)
            return
        for setting in item.settings:
            self.setting(setting.name)
        self._pieces(chip_words.pieces(item))

    def _pieces(self, pieces: Iterable[chip_words.Piece]) -> None:
        for piece in pieces:
            match piece:
                case chip_words.Word(name, is_fixed=True) | chip_words.Label(name):
                    self.word(name)
                case chip_words.Word(name):
                    self.visit(name)
                case chip_words.OtherChip(parts):
                    self.free(parts, Use.CHIP)
                case tree.Node():
                    self.visit(piece)

    def _form(self, node: tree.Expression) -> None:
        """What looks like a name or a call, but is not looked up."""
        match node:
            case tree.Name():
                self.word(node)
            case tree.Call(callee=tree.Name() as name):
                self.word(name)
                self.visit(node.arguments)
            case _:
                self.visit(node)

    def _blades(self, item: tree.Blades) -> None:
        self.free(item.algebra.parts, Use.TYPE)

    def _use(self, item: tree.Use) -> None:
        """Its names are those of files."""

    # Systems

    def _clauses(self, clauses: tuple[tree.Clause, ...]) -> None:
        for clause in clauses:
            if isinstance(clause, tree.Chan):
                self.visit(clause)
                self._declare(self.locals, Binder.CHANNEL, clause.name)
            elif isinstance(clause, tree.Instance):
                self._declare(self.nodes, Binder.NODE, clause.name)
        self._each(clause for clause in clauses if not isinstance(clause, tree.Chan))

    def _instance(self, node: tree.Instance) -> None:
        self._callee(node.callee.parts, node.arguments)
        self._replicated(node.replications, node.arguments)
        if node.chip:
            self.free(node.chip.parts, Use.CHIP)

    def _link(self, node: tree.Link) -> None:
        for path in (node.first, node.second):
            self.free(path.parts, Use.CHIP)
        self._pieces(chip_words.pieces(node))

    def _member(self, node: tree.Member, *coordinates: tree.Expression) -> None:
        self._node(node.name)
        replications = [each for each in node.indices if isinstance(each, tree.Replication)]
        indices = [each for each in node.indices if not isinstance(each, tree.Replication)]
        self._replicated(replications, (*indices, *coordinates))

    def _node(self, name: tree.Name) -> None:
        if bound := self.nodes.get(name.text):
            self.local(name, bound, False)
        else:
            self.free((name,), Use.NODE)

    def _replicated(self, replications: Sequence[tree.Replication], inner: object) -> None:
        if not replications:  # a new scope would copy the names of all the system's channels
            self.visit(inner)
            return
        self._each(each.range for each in replications)
        self._within(Binder.COUNTER, (each.index for each in replications), inner)

    def _pin(self, node: tree.Pin) -> None:
        self._member(node.member, node.column, node.row)

    def _colocate(self, node: tree.Colocate) -> None:
        self.visit((node.members, node.size))
        self.word(node.region)

    def _requirement(self, node: tree.Requirement) -> None:
        self._condition(node.condition)

    def _condition(self, node: tree.Expression) -> None:
        match node:
            case tree.Parenthesised():
                self._condition(node.inner)
            case tree.Binary(operator=tree.Name(text="and" | "<" | "<=" | ">" | ">=")):
                self._condition(node.left)
                self._condition(node.right)
            case _ if measure_name(node):
                self._form(node)
            case _:
                self.visit(node)

    # Neurons and networks

    def _neuron(self, item: spiking_tree.Neuron) -> None:
        states = [each for each in item.lines if isinstance(each, spiking_tree.State)]
        self.visit(item.parameters)
        self._each(each.type for each in states)
        for parameter in item.parameters:
            self._declare(self.locals, Binder.PARAMETER, parameter.name)
        for state in states:
            self._declare(self.locals, Binder.STATE, state.name)
        # The other lines see every `let`, wherever it stands.
        self._each(each for each in item.lines if isinstance(each, tree.Binding))
        self._each(each.initial for each in states)
        self._each(x for x in item.lines if not isinstance(x, tree.Binding | spiking_tree.State))

    def _equation(self, node: spiking_tree.Equation) -> None:
        self.state(node.state, (), True)
        self.visit(node.rate)

    def _network(self, item: spiking_tree.Network) -> None:
        self.visit(item.targets)
        for port in item.parameters:
            self.visit(port.shape)
            if isinstance(port.type, tree.NamedType):
                self.word(port.type.path.parts[0])
            self._declare(self.nodes, Binder.PORT, port.name)
        for clause in item.clauses:
            if not isinstance(clause, tree.Setting | spiking_tree.Monitor):
                self._declare(self.nodes, _PART_BINDERS[type(clause)], clause.name)
            if isinstance(clause, spiking_tree.Population):
                self.models[clause.name.text] = clause.model.parts
        self.visit(item.clauses)

    def _population(self, node: spiking_tree.Population) -> None:
        self._callee(node.model.parts, node.arguments, Use.MODEL)
        for each in node.initial:
            if each.name:
                self.state(each.name, node.model.parts, True)
        self.visit((node.size, node.arguments, node.initial))

    def _connect(self, node: spiking_tree.Connect) -> None:
        self._members(node.source)
        self._members(node.target, True)
        self._fixed_call(node.pattern, node.arguments)
        if node.learning:
            self._fixed_call(node.learning.rule, node.learning.arguments)

    def _fixed_call(self, callee: tree.Name, arguments: tuple[tree.Argument, ...]) -> None:
        for name in filter(None, (callee, *(each.name for each in arguments))):
            self.word(name)
        self.visit(arguments)

    def _members(self, node: spiking_tree.Members, written: bool = False) -> None:
        self._node(node.name)
        self.visit(node.index)
        if node.state and (model := self.models.get(node.name.text)):
            self.state(node.state, model, written)
        elif node.state:
            self.member(node.state, written)

    _HANDLERS: ClassVar[Handlers] = {
        **ExpressionWalk._HANDLERS,
        tree.Function: _routine,
        tree.Kernel: _routine,
        tree.System: _routine,
        tree.Targets: _targets,
        tree.External: _external,
        tree.Struct: _struct,
        tree.Algebra: _algebra,
        tree.Described: _described,
        tree.Setting: _setting,
        tree.Blades: _blades,
        tree.Use: _use,
        tree.Instance: _instance,
        tree.Link: _link,
        tree.Member: _member,
        tree.Pin: _pin,
        tree.Colocate: _colocate,
        tree.Requirement: _requirement,
        spiking_tree.Neuron: _neuron,
        spiking_tree.Equation: _equation,
        spiking_tree.Network: _network,
        spiking_tree.Population: _population,
        spiking_tree.Connect: _connect,
        spiking_tree.Members: _members,
    }
