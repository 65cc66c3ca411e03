"""Lowers a neuron to scalar code in SI units, and finds its linear form."""

from collections.abc import Sequence

from graticule_analysis.ir.model import Block, Function, Op, Parameter, Value, type_of
from graticule_analysis.ir.scalarize import scalarize
from graticule_analysis.lowering.emitter import Emitter, Unlowerable, attempt, required
from graticule_analysis.lowering.functions import lowerable
from graticule_analysis.saturation.analysis import analyse
from graticule_analysis.saturation.results import Instance, Saturated
from graticule_analysis.spiking import linearity
from graticule_analysis.spiking.formulas import Formula
from graticule_analysis.spiking.lines import Lines
from graticule_analysis.spiking.model import Firing, Model, ModelParameter, State
from graticule_analysis.spiking.scales import in_si, rescaled
from graticule_analysis.spiking.values import Evaluation, si_bounds
from graticule_language.diagnostics import Code, Diagnostic, DiagnosticError, has_errors
from graticule_language.hypergraph import Edge, Region, Rule, Vertex
from graticule_language.places import Declaration, Place
from graticule_language.query import Database, query
from graticule_language.spiking.edges import Dynamics
from graticule_language.spiking.vocabulary import CLOCK
from graticule_language.types import Quantity, Tuple, Type
from graticule_language.units.built_in import built_in_unit

_SECONDS = Quantity(built_in_unit("s"))


@query
def neuron_model(db: Database, neuron: Declaration) -> Model | Diagnostic | None:
    """None if it, or something that it uses, has an error."""
    return attempt(lambda: _Lowering(db, sound(db, neuron)).model())


def sound(db: Database, declaration: Declaration) -> Saturated:
    """Unlike a kernel, a neuron or a network is of no use with a wrong unit."""
    body = lowerable(db, Instance(declaration))
    if has_errors(body.findings.diagnostics):
        raise Unlowerable
    return body


class _Lowering:
    def __init__(self, db: Database, written: Saturated) -> None:
        self.db, self.graph = db, written.graph
        self.body = analyse(db, rescaled(written.graph))
        self.states = [vertex for vertex, _ in self.graph.with_rule(Rule.STATE)]
        readings = (self.graph.place(vertex) for vertex, _ in self.graph.with_rule(Rule.CLOCK))
        self.clock = next(readings, None)
        self.width = len(self.states) + bool(self.clock)
        ((vertex, edge),) = self.graph.with_rule(Rule.NEURON)
        self.place = self.graph.place(vertex)
        self.dynamics: Dynamics = edge.detail
        self.evaluation = Evaluation(db, written, [])

    def model(self) -> Model:
        graph, pause = self.graph, self.dynamics.refractory
        equations = {
            graph.source_of(edge.sources[0]): edge for _, edge in graph.with_rule(Rule.RATE)
        }
        parameters = tuple(map(self._parameter, graph.body.parameters))
        if self.evaluation.faults:
            raise DiagnosticError(self.evaluation.faults[0])
        results = [equations[x].regions[0] if x in equations else 0.0 for x in self.states]
        rates = self._function("rates", [*results, 1.0] if self.clock else results)
        states = [self._state(each, equations.get(each)) for each in self.states]
        if self.clock:
            states.append(State(CLOCK, _SECONDS.unit, 0.0, None, False, self.clock, self.clock))
        return Model(
            parameters,
            tuple(states),
            rates,
            linearity.affine_results(rates, self.width),
            next((self._firing(edge) for _, edge in graph.with_rule(Rule.FIRING)), None),
            self._formula(pause, "a refractory time"),
            None if pause is None else graph.place(pause),
            self.place,
            len(self.states) if self.clock else None,
        )

    def _parameter(self, vertex: Vertex) -> ModelParameter:
        declared = self.graph.edges[vertex].detail
        written = self.dynamics.defaults.get(declared.name)
        default = None if written is None else self.evaluation.number(written)
        return ModelParameter(declared.name, declared.type.unit, declared.place, default)

    def _state(self, vertex: Vertex, equation: Edge | None) -> State:
        declared = self.graph.edges[vertex].detail
        type_: Quantity = declared.type
        return State(
            declared.name,
            type_.unit,
            self._formula(self.dynamics.initial.get(declared.name), "an initial value"),
            si_bounds(type_.bounds, type_.unit) if type_.bounds else None,
            bool(equation and equation.detail),
            declared.place,
            Place(self.graph.declaration, equation.span) if equation else None,
        )

    def _firing(self, edge: Edge) -> Firing:
        threshold = self._function("threshold", edge.regions[:1])
        reset = self._function("reset", edge.regions[1:], keeps_clock=True)
        crossing = linearity.crossing_of(threshold, self.width)
        resets = linearity.affine_results(reset, self.width)
        return Firing(threshold, reset, crossing, resets, self.graph.place(edge.sources[0]))

    def _formula(self, argument: Vertex | None, role: str) -> Formula:
        if argument is None:
            return 0.0
        edge = self.graph.edges[argument]
        function = self._function("value", edge.regions, edge.detail.expectation.type)
        (form,) = linearity.affine_results(function, self.width)
        if (formula := linearity.constant_of(form)) is None:
            message = (
                f"{role} must be a formula in the parameters alone, without states, `t` or loops"
            )
            hint = "make it a parameter, whose argument can be any constant"
            place = self.graph.place(argument)
            raise DiagnosticError(Diagnostic(Code.TYPE_MISMATCH, message, place, hint=hint))
        return formula

    def _function(
        self,
        name: str,
        regions: Sequence[Region | float],
        type_: Type | None = None,
        keeps_clock: bool = False,
    ) -> Function:
        """It gives the results of each region, or the number that stands for one, in turn."""
        code = Emitter(self.db, self.body, self.body.reals)
        parameters, inputs = [], []
        for vertex in (*self.graph.body.parameters, *self.states):
            code.vertex, declared = vertex, self.graph.edges[vertex].detail
            parameters.append(Parameter(declared.name, in_si(declared.type), declared.place))
            inputs.append(Value(parameters[-1].type))
            code.values[vertex] = code.convert(inputs[-1], code.type(vertex))
        clock = Value(_SECONDS) if self.clock else None
        if self.clock and clock:
            parameters.append(Parameter(CLOCK, _SECONDS, self.clock))
            inputs.append(clock)
        lowering, outputs = Lines(code, clock), []
        lowering.lower_lets()
        for region in regions:
            if not isinstance(region, Region):
                outputs.append(code.constant(Quantity(), region))
                continue
            lowering.lower(region.edges)
            outputs += [code.converted(x, in_si(type_ or code.type(x))) for x in region.results]
        if keeps_clock and clock:
            outputs.append(clock)
        result = Tuple(tuple(map(type_of, outputs)))
        packed = code.emit(Op.PACK, result, *outputs)
        block = Block(tuple(inputs), tuple(code.operations), (packed,))
        name = f"{self.graph.declaration.name}_{name}"
        structured = Function(name, self.place, tuple(parameters), result, (), block)
        return required(scalarize(self.db, structured, True))
