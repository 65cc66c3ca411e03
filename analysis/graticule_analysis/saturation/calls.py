"""Rules for what uses another declaration's signature, and for ports."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from math import isfinite

from graticule_analysis import evaluation
from graticule_analysis.checks.dimensions.equations import Side
from graticule_analysis.checks.findings import Findings
from graticule_analysis.saturation import (
    aggregates,
    conformance,
    forecasts,
    generics,
    instances,
    variables,
)
from graticule_analysis.saturation.firing import Firing, Value
from graticule_analysis.saturation.instantiations import Purpose
from graticule_analysis.saturation.results import CallSite, Instance, Signature
from graticule_language.algebra.clifford import REALS, SCALAR
from graticule_language.diagnostics import Code, Label, has_errors
from graticule_language.elaborate.declarations import definition
from graticule_language.elaborate.results import Constant, Header
from graticule_language.hypergraph import Callee, Expectation, Parameter, Size, Vertex
from graticule_language.places import Declaration
from graticule_language.types import (
    UNKNOWN,
    Bare,
    Direction,
    Form,
    Int,
    Port,
    Quantity,
    Type,
    is_known,
    map_leaves,
)
from graticule_language.units.built_in import is_step
from graticule_language.units.unit import ONE, Atom, AtomKind, Unit


class _Instantiation:
    """Gives a signature's generic units and bare numbers fresh stand-ins for one use."""

    def __init__(self, firing: Firing) -> None:
        self._firing = firing
        self._units: dict[str, Unit] = {}
        self.numbers: dict[int, Bare] = {}

    def __call__(self, type_: Type | None) -> Type:
        return map_leaves(type_ or UNKNOWN, self._leaf)

    def _leaf(self, leaf: Type) -> Type:
        if isinstance(leaf, Bare):
            if leaf.number not in self.numbers:
                self.numbers[leaf.number] = self._firing.bare(leaf.whole, leaf.zero)
            return replace(leaf, number=self.numbers[leaf.number].number)
        if (
            isinstance(leaf, Quantity)
            and (unit := leaf.unit.substitute(self._atom)) is not leaf.unit
        ):
            return replace(leaf, unit=unit)
        return leaf

    def _atom(self, atom: Atom) -> Unit | None:
        if atom.kind is not AtomKind.GENERIC:
            return None
        if atom.symbol not in self._units:
            self._units[atom.symbol] = self._firing.unknown_unit()
        return self._units[atom.symbol]


def call(firing: Firing) -> Value:
    _, result = apply(firing, firing.edge.detail, [firing.type(each) for each in firing.sources])
    return firing.fresh(firing.stated(aggregates.bounded(firing, result)))


def node(firing: Firing) -> Value:
    apply(firing, firing.edge.detail.callee, [firing.type(each) for each in firing.sources])
    return variables.statement(firing)


def apply(firing: Firing, callee: Callee, given: Sequence[Type]) -> tuple[list[Type], Type]:
    """Checks the first sources against the callee's signature for those types of argument.

    Gives the types of its parameters and of its result.
    """
    instance, signature = _signature(firing, callee, given)
    if signature is None:
        return [], UNKNOWN
    instantiate = _Instantiation(firing)
    types = [instantiate(parameter.type) for parameter in signature.parameters]
    for source, parameter, wanted in zip(firing.sources, signature.parameters, types, strict=False):
        if isinstance(wanted, Port):
            _connect(firing, source, parameter, wanted)
        else:
            role = f"argument `{parameter.name}` of `{callee.declaration.name}`"
            conformance.expect(firing, source, Expectation(wanted, role, parameter.type_place))
    result = instantiate(signature.result)
    numbers = {theirs: ours.number for theirs, ours in instantiate.numbers.items()}
    _record(firing, instance, signature, numbers)
    return types, result


def constant(firing: Firing) -> Value:
    type_ = call(firing).type
    declaration: Declaration = firing.edge.detail.declaration
    is_real = isinstance(type_, Quantity) and type_.form.is_real and not type_.unit.offset
    if is_real or isinstance(type_, Int | Bare):
        found = evaluation.constant_value(firing.db, declaration, frozenset())
        if isinstance(found, Constant) and isfinite(number := sum(found.row)):
            scale = type_.unit.factor if isinstance(type_, Quantity) else 1
            return Value(
                type_, firing.terms.constant(REALS, {SCALAR: Fraction(repr(number)) * scale})
            )
    return Value(type_, firing.terms.symbol(declaration, type_))


def channel(firing: Firing) -> Value:
    return firing.fresh(firing.stated(firing.edge.detail.type))


def send(firing: Firing) -> Value:
    port, value = firing.sources
    token = _token(firing, port, Direction.OUT)
    if token == UNKNOWN:
        return variables.statement(firing)
    declared = firing.graph.edges[firing.graph.port_declaration(port)].detail.type_place
    role = f"what is sent on {firing.words.quote(port)}"
    conformance.expect(firing, value, Expectation(token, role, declared))
    return variables.statement(firing)


def receive(firing: Firing) -> Value:
    return firing.fresh(_token(firing, firing.sources[0], Direction.IN))


def _connect(firing: Firing, source: Vertex, parameter: Parameter, port: Port) -> None:
    given = firing.type(source)
    if not is_known(given) or not is_known(port):
        return
    name = f"port `{parameter.name}` of `{firing.edge.detail.callee.declaration.name}`"
    if not isinstance(given, Port) or given.shape != port.shape:
        shape = "".join(f"[{count}]" for count in port.shape)
        wanted = f"an array {shape} of channels" if shape else "one channel or port"
        message = f"{name} takes {wanted}, which {firing.words.quote(source)} is not"
        raise firing.error(Code.TYPE_MISMATCH, message, source)
    carried = f"what {firing.words.quote(source)} carries"
    if port.direction is Direction.IN:
        side = Side(source, given.token, carried)
        expectation = Expectation(port.token, f"what {name} receives", parameter.type_place)
    else:
        side = Side(source, port.token, f"what {name} sends")
        declared = firing.graph.place(firing.graph.port_declaration(source))
        expectation = Expectation(given.token, carried, declared)
    conformance.expect_side(firing, side, firing.terms.symbol(source, side.type), expectation)


def _token(firing: Firing, source: Vertex, direction: Direction) -> Type:
    port = firing.type(source)
    if port == UNKNOWN:
        return UNKNOWN
    if not isinstance(port, Port):
        raise firing.wrong_type(source, "a port", "ports are a kernel's `in` and `out` parameters")
    if port.shape:
        raise firing.error(Code.TYPE_MISMATCH, "this is an array of ports: index it", source)
    if port.direction is not direction:
        verb = "send on" if direction is Direction.OUT else "receive from"
        message = (
            f"cannot {verb} {firing.words.quote(source)}, as it is not an `{direction.value}` port"
        )
        raise firing.error(Code.TYPE_MISMATCH, message, source)
    return port.token


def _signature(
    firing: Firing, callee: Callee, given: Sequence[Type]
) -> tuple[Instance, Signature | None]:
    instance = Instance(callee.declaration)
    header = definition(firing.db, callee.declaration)
    if not isinstance(header, Header):
        return instance, None
    untyped = [t for t, each in zip(given, header.parameters, strict=True) if each.type is None]
    if not all(map(is_known, given if header.generics else untyped)):
        return instance, None
    if firing.around.instantiations.excess:
        return instance, None
    arguments, signature = tuple(map_leaves(each, _shape_only) for each in untyped), None
    for inferred in generics.candidates(firing, callee, header, given):
        instance = Instance(callee.declaration, arguments, inferred)
        signature = _as_stated(firing, instance) or _checked(firing, instance)
        if signature is None or not has_errors(signature.findings.diagnostics):
            break
    return instance, signature


def _as_stated(firing: Firing, instance: Instance) -> Signature | None:
    """Where the callee's body need not be checked, and its header says all.

    On its own it has been checked with stand-in sizes, so a caller's would show nothing new.
    """
    purpose, given = firing.around.instantiations.purpose, instance.generics
    are_stand_ins = given and all(isinstance(each, Size) and each.spelling for each in given)
    if purpose is Purpose.SKIMMED or (purpose is Purpose.ALONE and are_stand_ins):
        header = definition(firing.db, instance.declaration, given)
        if isinstance(header, Header) and header.result is not None and not instance.arguments:
            return Signature(header.parameters, header.result)
    return None


def _checked(firing: Firing, instance: Instance) -> Signature | None:
    instantiations, call = firing.around.instantiations, firing.graph.place(firing.vertex)
    if instantiations.purpose is Purpose.SKIMMED:
        return None
    instantiations.want(instance, call)
    is_open = instance.generics and not instantiations.excess
    if is_open and (function := forecasts.multiplying(firing.db, instance)):
        instantiations.refuse(function, call)
    signature = None if instantiations.excess else instances.signature(firing.db, instance)
    if signature:
        instantiations.add(signature, call)
    return None if instantiations.excess else signature


def _shape_only(leaf: Type) -> Type:
    """Units are inferred most generally, so calls that differ only in them share an instance."""
    match leaf:
        case Quantity(unit) if unit.offset or is_step(unit):
            # What may be done with a temperature depends on its unit.
            return Quantity(unit.plain, format=leaf.format)
        case Quantity(unit, form):
            # It arrives in SI units, where facts about its numbers in another no longer hold.
            kept = form if unit.factor == 1 else Form.of(form.algebra, form.blades)
            return Quantity(ONE, kept, leaf.format, generic=leaf.generic)
        case Bare():
            return replace(leaf, number=0)
        case Int():
            return Int(leaf.format)
    return leaf


def _record(firing: Firing, instance: Instance, signature: Signature, ours: dict[int, int]) -> None:
    firing.call = CallSite(instance, tuple(ours.items()))
    demands = signature.demands
    firing.numbers.as_int.update(ours[number] for number in demands.as_int)
    firing.numbers.as_real.update(ours[number] for number in demands.as_real)
    firing.numbers.flows.update((ours[source], ours[to]) for source, to in demands.flows)
    firing.inherited = Findings(proofs=signature.findings.proofs)
    for inner in signature.findings.diagnostics[:1]:
        arguments = firing.sources[: len(signature.parameters)]
        given = ", ".join(firing.words.type(firing.type(source)) for source in arguments)
        cause = inner.message.rpartition(" does not work: ")[2]
        problem = "does not work" if has_errors([inner]) else "is in doubt"
        message = f"`{instance.declaration.name}({given})` {problem}: {cause}"
        labels = (Label(inner.place, "here"), *inner.labels)
        place = firing.graph.place(firing.vertex)
        firing.diagnostics.append(
            replace(inner, message=message, place=place, labels=labels, fixes=())
        )
