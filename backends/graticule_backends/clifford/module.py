"""`--emit clifford`: the structured IR in the Clifford dialect, with `func`, `scf` and `cf`.

An operation of the IR computes only the blades that its type keeps. Here it has all that its
operands reach, which the verifier can check, and a `clifford.grade` follows it.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import cast

from graticule_analysis.ir.dataflow import carried_values, initial_values, uses
from graticule_analysis.ir.model import Block, Function, Op, Operation, Value
from graticule_analysis.lowering.functions import structured, structured_kernel
from graticule_analysis.saturation.results import Instance
from graticule_backends.backend import Job, System
from graticule_backends.clifford import geometry
from graticule_backends.clifford.rules import part_at, summed
from graticule_backends.clifford.source_types import numbers, space_of
from graticule_backends.clifford.text import Module, Ssa, Text, assigned, names_of
from graticule_backends.clifford.types import BOOL, INT, REALS, Array, Quantity, Space, Type
from graticule_backends.headings import about
from graticule_backends.mlir.attributes import array, dictionary, module_head, string
from graticule_backends.mlir.text import Names, assignments, comment
from graticule_language import types
from graticule_language.algebra.clifford import SCALAR, Product

_ON_ALL_BLADES = (Op.ADD, Op.SUB, Op.NEG, Op.REVERSE)
_REDUCTIONS = (Op.SUM, Op.DOT, Op.EXACT_SUM, Op.EXACT_DOT)


def clifford_module(job: Job) -> str:
    module = Module()
    network = job.subject.network if isinstance(job.subject, System) else None
    if network:
        roots = [structured_kernel(job.db, process.kernel) for process in network.processes]
    else:
        roots = [structured(job.db, Instance(job.entry), frozenset())]
    # The job's scalar code was made from these, so none has failed.
    symbols = [module.symbol(cast("Function", each)) for each in roots]
    lines = []
    for function in module.functions:  # which grows as calls are met
        lines += ["", *(f"  {comment(line)}" for line in about(job, function))]
        lines += _Writer(module, function).lines(is_private=function not in roots)
    head = module_head(job.entry.name, network, symbols)
    return "\n".join([*module.definitions, "", *head, *lines[1:], "}"]).lstrip() + "\n"


class _Writer(Text):
    def __init__(self, module: Module, function: Function) -> None:
        super().__init__(module)
        self._function = function
        self._names = Names()
        self._values: dict[Value, Ssa] = {}
        body = function.body
        self._used = set(uses(body.operations))
        self._used |= set(body.results if function.result != types.NOTHING else ())
        derivatives = [each for each in body.walk() if each.op is Op.JVP]
        self._directions = {each.operands[-1] for each in derivatives}
        self._tangents = {each.results[0] for each in derivatives}

    def lines(self, is_private: bool) -> list[str]:
        function, module = self._function, self._module
        arguments = [
            Ssa(f"%{self._names.fresh(each.name)}", module.type(each.type))
            for each in function.parameters
        ]
        results = self._results(function)
        head = f"@{module.symbol(function)}({self._declared(arguments)})"
        head += f" -> {module.spelt(results[0])}" if results else ""
        if ports := [
            {
                "name": string(port.name),
                "direction": string(port.direction.value),
                "token": module.spelt(module.type(port.token)),
            }
            for port in function.ports
        ]:
            head += f" attributes {{clifford.ports = {array(map(dictionary, ports))}}}"
        self._add(f"func.func {'private ' * is_private}{head} {{")
        body = partial(self._block, function.body, arguments, results)
        self._within_region(body, ending="func.return")
        return self._lines

    def _results(self, function: Function) -> list[Type]:
        return [] if function.result == types.NOTHING else [self._module.type(function.result)]

    def _fitted(self, values: Sequence[Value], wanted: Sequence[Type]) -> list[Ssa]:
        return [self._fit(self._values[x], type_) for x, type_ in zip(values, wanted, strict=False)]

    def _block(self, block: Block, parameters: Sequence[Ssa], wanted: Sequence[Type]) -> list[Ssa]:
        self._values.update(zip(block.parameters, parameters, strict=True))
        for operation in block.operations:
            self._values.update(zip(operation.results, self._operation(operation), strict=False))
        return self._fitted(block.results, wanted)

    def _operation(self, operation: Operation) -> Sequence[Ssa]:
        op, attribute, module = operation.op, operation.attribute, self._module
        if op in (Op.PACK, Op.CONSTANT) and operation.results[0] not in self._used:
            return ()
        wanted = [module.type(each.type) for each in operation.results]
        operands = [self._values[each] for each in operation.operands]
        match op:
            case Op.IF:
                return self._if(operation, operands[0], wanted)
            case Op.FOR | Op.LOOP:
                return list(map(self._fit, self._loop(operation, operands), wanted))
            case Op.MAP:
                return self._map(operation, wanted[0])
            case Op.COPY:
                return [self._fit(operands[0], wanted[0])]
            case Op.CHECK:
                self._add(f"cf.assert {operands[0].name}, {string(attribute)}")
                return ()
            case Op.SEND | Op.RECV:
                return self._generic(op.name.lower(), operands, wanted, {})
            case Op.CALL:
                given = self._arguments(operation, attribute)
                results = self._fresh(self._results(attribute))
                call = f"func.call @{module.symbol(attribute)}({names_of(given)})"
                self._add(f"{assigned(results)}{call} : {self._signature(given, results)}")
                return results or [self._emit("pack", wanted[0])]
            case Op.JVP | Op.JACOBIAN:
                given = self._arguments(operation, attribute.callee)
                callee, position = f"@{module.symbol(attribute.callee)}", str(attribute.position)
                said = {"callee": callee, "position": position}
                return self._generic(op.name.lower(), given + operands[len(given) :], wanted, said)
        return [self._fit(self._value(operation, operands, wanted[0]), wanted[0])]

    def _arguments(self, call: Operation, callee: Function) -> list[Ssa]:
        return self._fitted(call.operands, [self._module.type(x.type) for x in callee.parameters])

    def _if(self, operation: Operation, condition: Ssa, wanted: Sequence[Type]) -> list[Ssa]:
        results = self._fresh(wanted)
        gives = f" -> ({self._types(results)})" if results else ""
        self._add(f"{assigned(results)}scf.if {condition.name}{gives} {{")
        for block, closing in zip(operation.blocks, ("} else {", "}"), strict=True):
            self._within_region(partial(self._block, block, (), wanted), closing)
        return results

    def _loop(self, operation: Operation, operands: Sequence[Ssa]) -> list[Ssa]:
        (body,) = operation.blocks
        kept = [self._module.type(each.type) for each in carried_values(operation)]
        first = self._fitted(initial_values(operation), kept)
        if operation.op is Op.FOR:
            return self._for(operands[:2], first, lambda given: self._block(body, given, kept))
        always = self._emit("constant", BOOL, value="[1]")
        results, before, within = (self._fresh(kept) for _ in range(3))
        signature = self._signature(first, results)
        self._add(f"{assigned(results)}scf.while ({assignments(before, first)}) : {signature} {{")
        self._add(f"  scf.condition({always.name}){self._given(before)}")
        self._add("} do {")
        if within:
            self._add(f"^bb0({self._declared(within)}):")
        self._within_region(lambda: self._block(body, within, kept))
        return results

    def _map(self, operation: Operation, result: Type) -> list[Ssa]:
        def fill(given: Sequence[Ssa]) -> list[Ssa]:
            (position, filled), first = given, operation.attribute
            index = self._emit("add", INT, position, self._int(first)) if first else position
            (item,) = self._block(operation.blocks[0], [index], [part_at(result, [-1])])
            return [self._emit("update", result, filled, item, position, path="[-1]")]

        bounds = self._int(0), self._int(cast("Array", result).length)
        return self._for(bounds, [self._emit("empty", result)], fill)

    def _value(self, operation: Operation, operands: Sequence[Ssa], result: Type) -> Ssa:
        op, attribute, name = operation.op, operation.attribute, operation.op.name.lower()
        match op, result:
            case Op.CONVERT, _ if (
                operation.operands[0] in self._tangents or operation.results[0] in self._directions
            ):
                return self._emit("convert_tangent", result, *operands)
            case Op.CONVERT, _:
                return operands[0]
            case Op.CONSTANT, _:
                row = numbers(operation.results[0].type, iter(attribute))
                return self._emit(name, result, value=array(row))
            case Op.PACK | Op.REPEAT, _:
                parts = [part_at(result, [at]) for at in range(len(operands))]
                return self._emit(name, result, *map(self._fit, operands, parts))
            case Op.FIELD, _:
                item = part_at(operands[0].type, [attribute])
                return self._emit(name, item, *operands, item=str(attribute))
            case Op.INDEX, _:
                return self._emit(name, part_at(operands[0].type, [-1]), *operands)
            case Op.UPDATE, _ if not attribute:
                return operands[1]
            case Op.UPDATE, _:
                path = [-1 if step is None else step for step in attribute]
                old, new = map(self._fit, operands, (result, part_at(result, path)))
                return self._emit(name, result, old, new, *operands[2:], path=array(path))
            case Op.POWER, _:
                return self._emit(name, result, *operands, exponent=string(str(attribute)))
            case _, Quantity():
                return self._quantity(operation, operands, result)
            case _ if result != BOOL and op is not Op.FLOOR and op not in _REDUCTIONS:
                operands = [self._fit(each, result) for each in operands]
        return self._emit(name, result, *operands)

    def _quantity(self, operation: Operation, operands: Sequence[Ssa], result: Quantity) -> Ssa:
        op, attribute, name = operation.op, operation.attribute, operation.op.name.lower()
        if op in _REDUCTIONS:
            total = summed([each.type for each in operands]) or result
            return self._emit(name, _as_result(total, result), *operands)
        if op in (Op.DUAL, Op.UNDUAL, Op.COEFFICIENT) or attribute is Product.REGRESSIVE:
            operands = [self._within(each, _space(operation)) for each in operands]
        a, *others = (cast("Quantity", each.type) for each in operands)
        match op:
            case Op.COEFFICIENT:
                blade = string(a.space.algebra.blade_name(attribute))
                return self._emit(name, result, *operands, blade=blade)
            case Op.PRODUCT:
                value = operands[0]
                for factor, type_ in zip(operands[1:], others, strict=True):
                    a = replace(geometry.product(attribute, a, type_), format=result.format)
                    given = _as_result(a, result) if factor is operands[-1] else a
                    value = self._emit(attribute.name.lower(), given, value, factor)
                return value
            case Op.SANDWICH:
                result = _as_result(geometry.sandwich(a, others[0]), result)
            case Op.DUAL | Op.UNDUAL:
                result = _as_result(geometry.dual(a), result)
            case Op.DIV:
                result = _as_result(geometry.total([a], result), result)
            case _ if op in _ON_ALL_BLADES:
                result = _as_result(geometry.total([a, *others], result), result)
        return self._emit(name, result, *operands)

    def _within(self, value: Ssa, space: Space) -> Ssa:
        """A real as a multivector, where what is done to it depends on the algebra."""
        own = cast("Quantity", value.type)
        return (
            self._fit(value, Quantity(own.unit, space, (SCALAR,)))
            if own.space == REALS != space
            else value
        )


def _as_result(reached: Quantity, result: Quantity) -> Quantity:
    """In the unit that the checker found, which the verifier then finds again."""
    if reached.blades == result.blades:
        return result
    return replace(reached, unit=result.unit) if result.blades else reached


def _space(operation: Operation) -> Space:
    values = (*operation.operands, *operation.results)
    algebras = [cast("types.Quantity", each.type).form.algebra for each in values]
    return space_of(max(algebras, key=lambda algebra: algebra.size))
