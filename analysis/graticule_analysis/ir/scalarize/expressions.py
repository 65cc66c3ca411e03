"""Lowers the operations that give one value and have no blocks or callee."""

from collections.abc import Sequence
from typing import cast

from graticule_analysis.ir.geometric.multivector import Multivector
from graticule_analysis.ir.model import Op, Operation, Value, type_of
from graticule_analysis.ir.scalarize.arrays import Arrays
from graticule_analysis.ir.scalarize.conversion import convert
from graticule_analysis.ir.scalarize.exact import exact_total
from graticule_analysis.ir.scalarize.quantities import Quantities, constant_operand, whole_power
from graticule_analysis.ir.scalarize.values import (
    SMALL_LENGTH,
    Coefficients,
    Lowered,
    as_coefficients,
    as_items,
    as_scalar,
    fitted,
)
from graticule_language.algebra.clifford import SCALAR, Product
from graticule_language.formats import Fixed
from graticule_language.types import (
    Array,
    Form,
    Int,
    Quantity,
    Type,
    cell_of,
    scalars,
)


class Expressions:
    def __init__(self, arrays: Arrays, quantities: Quantities) -> None:
        self.arrays, self.storage, self.code = arrays, arrays.storage, arrays.code
        self.quantities = quantities
        self._constants: dict[Operation, Lowered] = {}

    def value(self, operation: Operation, operands: Sequence[Lowered]) -> Lowered:
        arrays, storage = self.arrays, self.storage
        result, types = type_of(operation.results[0]), [type_of(x) for x in operation.operands]
        match operation.op, result:
            case Op.CONSTANT, _:
                if operation not in self._constants:
                    self._constants[operation] = storage.constant(result, operation.attribute)
                return self._constants[operation]
            case Op.RECV, _:
                row = self.code.receive(as_scalar(operands[0]), scalars(result))
                return storage.from_row(result, row)
            case Op.CONVERT, _:
                return convert(arrays, types[0], result, operands[0])
            case Op.PACK, Array():
                return arrays.pack(result, operands)
            case Op.PACK, _:
                return tuple(operands)
            case Op.REPEAT, Array():
                return arrays.tabulate(
                    result, lambda _: operands[0], not self.storage.is_large(result)
                )
            case Op.FIELD, _:
                return as_items(operands[0])[cast("int", operation.attribute)]
            case Op.INDEX, _:
                array = cast("Array", types[0])
                index = arrays.checked(array, as_scalar(operands[1]))
                return arrays.element(array, operands[0], index)
            case Op.UPDATE, _:
                indices = map(as_scalar, operands[2:])
                path = [next(indices) if step is None else step for step in operation.attribute]
                return arrays.update(result, operands[0], path, operands[1])
            case Op.SUM | Op.DOT, _:
                return self._total(cast("list[Array]", types), operands, result)
            case Op.EXACT_SUM | Op.EXACT_DOT, Quantity():
                return exact_total(arrays, cast("list[Array]", types), operands, result)
        return self._arithmetic(operation.op, operation.attribute, types, operands, result)

    def _arithmetic(
        self,
        op: Op,
        attribute: object,
        types: Sequence[Type],
        operands: Sequence[Lowered],
        result: Type,
    ) -> Lowered:
        code = self.code
        if isinstance(types[0], Quantity):
            values = [as_coefficients(operand) for operand in operands]
            if not isinstance(result, Quantity):
                return code.emit(op, *self._reals(types, values), kind=cell_of(result))
            if result.format:
                reals = self._reals(types, values)
                return {SCALAR: self.quantities.real_function(op, attribute, reals, result.format)}
            forms = [type_.form for type_ in cast("list[Quantity]", types)]
            multivectors = list(map(Multivector, forms, values))
            return self.quantities.compute(op, attribute, multivectors, result.form)
        ints = [as_scalar(operand) for operand in operands]
        match op:
            case Op.POWER:
                return whole_power(code, ints[0], int(cast("int", attribute)))
            case Op.TO_REAL:
                return {SCALAR: code.emit(op, *ints)}
            case Op.FLOOR_DIV | Op.MOD:
                is_divisor = code.emit(Op.NOT_EQUAL, ints[1], code.constant(0, cell_of(result)))
                code.check(is_divisor, "this divides an integer by zero")
        return code.emit(op, *ints)

    def _reals(self, types: Sequence[Type], values: Sequence[Coefficients]) -> list[Value]:
        """A fixed-point constant keeps no more whole bits than it and the other operands need."""
        code, kinds = self.code, list(map(cell_of, types))
        reals = [x.get(SCALAR) or code.constant(0, k) for x, k in zip(values, kinds, strict=True)]
        for position, kind in enumerate(kinds):
            if isinstance(kind, Fixed) and code.known(reals[position]) is not None:
                alike = (x for x in kinds if isinstance(x, Fixed) and x.fraction == kind.fraction)
                narrowest = min(alike, key=lambda x: x.bits)
                reals[position] = constant_operand(code, code.meant(reals[position]), narrowest)
        return reals

    def _total(self, types: Sequence[Array], arrays: Sequence[Lowered], result: Type) -> Lowered:
        """The sum of one array's elements, or of the products of two arrays' elements."""
        elements = [array.element for array in types]
        partial, multiply = result, Op.MUL
        if isinstance(result, Quantity):
            # What the result's type says of the whole sum need not hold of a part of it.
            partial = Quantity(
                form=Form(result.form.algebra, result.form.blades), format=result.format
            )
            multiply = Op.PRODUCT

        def term(index: Value) -> Lowered:
            pairs = zip(types, arrays, strict=True)
            factors = [self.arrays.element(type_, array, index) for type_, array in pairs]
            if isinstance(result, Int):
                factors = [self.code.cast(as_scalar(x), cell_of(result)) for x in factors]
            if len(factors) == 1:
                return factors[0]
            return self._arithmetic(multiply, Product.GEOMETRIC, elements, factors, partial)

        def add(left: Lowered, right: Lowered) -> Lowered:
            return self._arithmetic(Op.ADD, None, (partial, partial), (left, right), partial)

        unroll = not all(map(self.storage.is_large, types))
        zero = None
        if not unroll and self.storage.small_length < SMALL_LENGTH:
            zero = self.storage.constant(partial, [-0.0] * len(scalars(partial)))
        total = self.arrays.reduce(partial, types[0].length, term, add, unroll, zero)
        if isinstance(result, Quantity):
            return fitted(self.code, result.form, as_coefficients(total), cell_of(result))
        return total
