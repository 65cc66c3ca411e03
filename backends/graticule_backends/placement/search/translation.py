"""Translates the part of Python that the search's hot loops use into LLVM IR.

That is ints, floats, flat arrays, dataclasses of those, `if`, `while`, `for` over a `range`, and
calls. A variable keeps the type of its first value. Ints wrap at 64 bits, and no index is checked.
"""

import ast
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from functools import reduce
from typing import Any, get_type_hints

from graticule_backends.arrays import Ints, Reals, Singles
from graticule_backends.cpu.writer import (
    I1,
    I64,
    POINTER,
    Kind,
    Module,
    Operand,
    Routine,
    Variable,
    integer,
    real,
)

_DOUBLE = Kind("double")
_KINDS: dict[Any, Kind] = {int: I64, float: _DOUBLE, bool: I1, None: I64}
_ELEMENTS: dict[Any, Kind] = {Ints: I64, Reals: _DOUBLE, Singles: Kind("float")}
_FIELD_BYTES = 8
# What each is for ints, and for floats.
_OPERATORS: dict[type, tuple[str | None, str | None]] = {
    ast.Add: ("add", "fadd"),
    ast.Sub: ("sub", "fsub"),
    ast.Mult: ("mul", "fmul"),
    ast.BitAnd: ("and", None),
    ast.RShift: ("ashr", None),
    ast.Eq: ("icmp eq", "fcmp oeq"),
    ast.NotEq: ("icmp ne", "fcmp une"),
    ast.Lt: ("icmp slt", "fcmp olt"),
    ast.LtE: ("icmp sle", "fcmp ole"),
    ast.Gt: ("icmp sgt", "fcmp ogt"),
    ast.GtE: ("icmp sge", "fcmp oge"),
}


@dataclass(frozen=True, slots=True)
class _Value:
    operand: Operand
    type: Any


def signature_of(function: Callable[..., Any]) -> list[Any]:
    """The types of the parameters, and then of the result."""
    return [None if each is type(None) else each for each in get_type_hints(function).values()]


def translate(function: Callable[..., Any], module: Module) -> None:
    """Writes a routine of the function's name, and one for each function that it calls."""
    _Translator(function, module).write()


def _kind(python_type: Any) -> Kind:
    return _KINDS.get(python_type, POINTER)


class _Translator:
    def __init__(self, function: Callable[..., Any], module: Module) -> None:
        self._function = function
        *self._parameters, self._result = signature_of(function)
        kinds = map(_kind, self._parameters)
        self._code = module.routine(function.__name__, _kind(self._result), kinds)
        self._variables: dict[str, tuple[Variable, Any]] = {}
        self._loops: list[tuple[str, str]] = []  # where `continue` and `break` go

    def write(self) -> Routine:
        (definition,) = ast.parse(inspect.getsource(self._function)).body
        assert isinstance(definition, ast.FunctionDef)
        values = map(_Value, self._code.parameters, self._parameters)
        for parameter, value in zip(definition.args.args, values, strict=True):
            self._store(ast.Name(parameter.arg), value)
        self._block(definition.body)
        self._code.do("ret i64 0" if self._result is None else "unreachable")
        return self._code

    def _block(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            self._statement(statement)

    def _statement(self, statement: ast.stmt) -> None:
        code = self._code
        match statement:
            case ast.Expr(ast.Constant()):
                pass
            case ast.Expr(call):
                self._value(call)
            case ast.Assign([target], value):
                self._store(target, self._value(value))
            case ast.AugAssign(target, operator, value):
                self._store(target, self._value(ast.BinOp(target, operator, value)))
            case ast.If(test, body, otherwise):
                other, end = code.label(), code.label()
                code.leave_unless(self._as(bool, test), other)
                self._block(body)
                code.jump(end)
                code.start(other)
                self._block(otherwise)
                code.enter(end)
            case ast.While(test, body, []):
                with self._loop(as_written=True) as end:
                    code.leave_unless(self._as(bool, test), end)
                    self._block(body)
            case ast.For(target, ast.Call(ast.Name("range"), [*first, last]), body, []):
                (start,) = [self._as(int, each) for each in first] or [integer(0)]
                index, stop = code.variable(I64, start), self._as(int, last)
                # Only a loop of one update is worth the time that LLVM takes to vectorise it.
                is_update = len(body) == 1 and isinstance(body[0], ast.AugAssign)
                with self._loop(as_written=not is_update) as end:
                    current = code.read(index)
                    code.leave_unless(code.compare("icmp slt", current, stop), end)
                    code.assign(index, code.binary("add nsw", current, integer(1)))
                    self._store(target, _Value(current, int))
                    self._block(body)
            case ast.Continue() | ast.Break():
                code.jump(self._loops[-1][isinstance(statement, ast.Break)])
                code.start(code.label())
            case ast.Return(ast.expr() as value):
                code.finish(self._as(self._result, value))
                code.start(code.label())
            case _:
                raise TypeError(f"cannot translate `{ast.unparse(statement)}`")

    @contextmanager
    def _loop(self, as_written: bool) -> Iterator[str]:
        head, end = self._code.label(), self._code.label()
        self._code.enter(head)
        self._loops.append((head, end))
        yield end
        self._loops.pop()
        self._code.do(f"br label %{head}" + (", !llvm.loop !0" if as_written else ""))
        self._code.start(end)

    def _store(self, target: ast.expr, value: _Value) -> None:
        code = self._code
        if isinstance(target, ast.Name):
            if target.id not in self._variables:
                self._variables[target.id] = code.variable(value.operand.kind), value.type
            variable, declared = self._variables[target.id]
            code.assign(variable, self._converted(value, declared))
            return
        kind, address = self._element(target)
        operand = self._converted(value, int if kind == I64 else float)
        if operand.kind != kind:
            operand = code.cast("fptrunc", operand, kind.element)
        code.store(operand, address)

    def _element(self, subscript: ast.expr) -> tuple[Kind, Operand]:
        assert isinstance(subscript, ast.Subscript)
        array, index = self._value(subscript.value), self._as(int, subscript.slice)
        kind = _ELEMENTS[array.type]
        address = f"getelementptr inbounds {kind}, {array.operand}, {index}"
        return kind, self._code.value(POINTER, address)

    def _as(self, wanted: Any, expression: ast.expr) -> Operand:
        return self._converted(self._value(expression), wanted)

    def _converted(self, value: _Value, wanted: Any) -> Operand:
        if value.type == wanted:
            return value.operand
        if (value.type, wanted) == (int, float):
            return self._code.cast("sitofp", value.operand, "double")
        if (value.type, wanted) == (int, bool):
            return self._code.compare("icmp ne", value.operand, integer(0))
        raise TypeError(f"{self._function.__name__} uses {value.type} as {wanted}")

    def _value(self, expression: ast.expr) -> _Value:
        code = self._code
        match expression:
            case ast.Constant(bool(truth)):
                return _Value(integer(truth, I1), bool)
            case ast.Constant(int(whole)):
                return _Value(integer(whole), int)
            case ast.Constant(float(number)):
                return _Value(real(number, _DOUBLE), float)
            case ast.Name(name) if name in self._variables:
                variable, declared = self._variables[name]
                return _Value(code.read(variable), declared)
            case ast.Name(name):
                return self._value(ast.Constant(self._function.__globals__[name]))
            case ast.Attribute(owner, name):
                return self._field(self._value(owner), name)
            case ast.Subscript():
                element = code.load(*self._element(expression))
                if element.kind.element == "float":
                    element = code.cast("fpext", element, "double")
                return _Value(element, int if element.kind == I64 else float)
            case ast.UnaryOp(ast.USub(), operand):
                return self._value(ast.BinOp(ast.Constant(-1), ast.Mult(), operand))
            case ast.UnaryOp(ast.Not(), operand):
                return _Value(code.binary("xor", self._as(bool, operand), integer(1, I1)), bool)
            case ast.BinOp(left, operator, right) | ast.Compare(left, [operator], [right]):
                return self._operation(type(operator), self._value(left), self._value(right))
            case ast.BoolOp(ast.And(), operands):
                return self._value(reduce(lambda a, b: _choice(a, b, False), operands))
            case ast.BoolOp(ast.Or(), operands):
                return self._value(reduce(lambda a, b: _choice(a, True, b), operands))
            case ast.IfExp(test, chosen, otherwise):
                result = ast.Name(f".{code.label()}")
                branches = ([ast.Assign([result], each)] for each in (chosen, otherwise))
                self._statement(ast.If(test, *branches))  # type: ignore[arg-type]
                return self._value(result)
            case ast.Call(callee, arguments, []):
                return self._call(ast.unparse(callee), list(map(self._value, arguments)))
        raise TypeError(f"cannot translate `{ast.unparse(expression)}`")

    def _field(self, record: _Value, name: str) -> _Value:
        members = fields(record.type)
        index = [each.name for each in members].index(name)
        kind = _kind(members[index].type)
        address = self._code.offset(record.operand, index * _FIELD_BYTES)
        # Nothing writes to a record, which lets LLVM keep its fields in registers.
        loaded = self._code.value(kind, f"load {kind}, {address}, !invariant.load !{{}}")
        return _Value(loaded, members[index].type)

    def _operation(self, operator: type, left: _Value, right: _Value) -> _Value:
        common = float if float in (left.type, right.type) else int
        opcode = _OPERATORS[operator][common is float]
        assert opcode is not None
        operands = self._converted(left, common), self._converted(right, common)
        if issubclass(operator, ast.cmpop):
            return _Value(self._code.compare(opcode, *operands), bool)
        return _Value(self._code.binary(opcode, *operands), common)

    def _call(self, name: str, arguments: list[_Value]) -> _Value:
        code = self._code
        match name, arguments:
            case "int", [only]:
                return _Value(self._converted(only, int), int)
            case "float", [only]:
                return _Value(self._converted(only, float), float)
            case "abs", [only]:
                size = code.call(_DOUBLE, "llvm.fabs.f64", self._converted(only, float))
                return _Value(size, float)
            case "min" | "max", [first, second]:
                is_second = self._operation(ast.Lt if name == "min" else ast.Gt, second, first)
                other = self._converted(second, first.type)
                return _Value(code.select(is_second.operand, other, first.operand), first.type)
        callee = self._function.__globals__[name]
        if callee.__name__ not in code.module:
            _Translator(callee, code.module).write().hide()
        *parameters, result = signature_of(callee)
        passed = (self._converted(*each) for each in zip(arguments, parameters, strict=True))
        call = f"call {_kind(result)} @{callee.__name__}({', '.join(map(str, passed))})"
        return _Value(code.value(_kind(result), call), result)


def _choice(test: ast.expr, chosen: ast.expr | bool, otherwise: ast.expr | bool) -> ast.expr:
    truths = (
        ast.Constant(each)
        if isinstance(each, bool)
        else ast.UnaryOp(ast.Not(), ast.UnaryOp(ast.Not(), each))
        for each in (chosen, otherwise)
    )
    return ast.IfExp(test, *truths)
