"""Prints the helpers of `soft` as private functions, for the formats that MLIR has no type for."""

from collections.abc import Sequence

from graticule_backends.mlir.arithmetic import Arithmetic
from graticule_backends.mlir.cells import FLOATS
from graticule_backends.mlir.text import Names, Ssa, Text, function_text, listing
from graticule_backends.soft.terms import Assign, Form, Helper, Repeat, Sort, Statement, Term
from graticule_language.formats import FLOAT64

CELLS = "memref<?xi64>"
_ELEMENTS = {Sort.BOOL: "i1", Sort.FLOAT: "f32", Sort.DOUBLE: "f64", Sort.CELLS: CELLS}
# On unsigned integers, on signed ones and on reals.
_OPCODES = {
    Form.ADD: ("addi", "addi", "addf"),
    Form.SUB: ("subi", "subi", "subf"),
    Form.MUL: ("muli", "muli", "mulf"),
    Form.DIV: ("divui", "divsi", "divf"),
    Form.AND: ("andi", "andi"),
    Form.OR: ("ori", "ori"),
    Form.XOR: ("xori", "xori"),
    Form.LEFT: ("shli", "shli"),
    Form.RIGHT: ("shrui", "shrsi"),
}
_PREDICATES = {
    Form.EQUAL: ("eq", "eq", "oeq"),
    Form.UNEQUAL: ("ne", "ne", "une"),
    Form.LESS: ("ult", "slt", "olt"),
    Form.AT_MOST: ("ule", "sle", "ole"),
}
_LIBRARY = {"fabs": "absf", "pow": "powf"}


def element(sort: Sort) -> str:
    return _ELEMENTS.get(sort) or f"i{8 * sort.bytes}"


class Helpers:
    def __init__(self, symbols: Names) -> None:
        self.lines: list[str] = []
        self._symbols = symbols
        self._written: dict[str, str] = {}

    def call(self, text: Text, helper: Helper, operands: Sequence[Ssa]) -> Ssa:
        """Gives the first operand if the helper has no result. It is written at its first use."""
        if helper.name not in self._written:
            symbol = self._written[helper.name] = self._symbols.fresh(helper.name)
            written = _Printer(self, helper).function(symbol)
            self.lines += written
        names, types = listing(operands)
        call = f"func.call @{self._written[helper.name]}({names}) : ({types}) ->"
        if helper.result is None:
            text.effect(f"{call} ()")
            return operands[0]
        result = element(helper.result.sort)
        return text.read(f"{call} {result}", result)


class _Printer:
    def __init__(self, helpers: Helpers, helper: Helper) -> None:
        self._helpers = helpers
        self._helper = helper
        self._text = Text(Names())
        self._arithmetic = Arithmetic(self._text, FLOAT64)
        self._known = {x: self._text.fresh(element(x.sort), name=x.name) for x in helper.parameters}
        self._variables: dict[Term, Ssa] = {}

    def function(self, symbol: str) -> list[str]:
        helper, text = self._helper, self._text
        head = (
            f"private @{symbol}({', '.join(f'{x.name}: {x.type}' for x in self._known.values())})"
        )
        self._statements(helper.statements)
        if helper.result is None:
            text.effect("return")
        else:
            result = self._term(helper.result)
            head += f" -> {result.type}"
            text.effect(f"return {result.name} : {result.type}")
        variables = [f"{x.name} = memref.alloca() : {x.type}" for x in self._variables.values()]
        return function_text(head, variables, text)

    def _statements(self, statements: Sequence[Statement]) -> None:
        text = self._text
        for statement in statements:
            match statement:
                case Assign(target, value):
                    text.effect(f"memref.store {self._term(value).name}, {self._place(target)}")
                case Repeat(index, count, body):
                    outer = dict(self._known)
                    with text.counting(index.name, "i64", range(count)) as counter:
                        self._known[index] = counter
                        self._statements(body)
                    self._known = outer
                case Term():
                    self._term(statement)

    def _place(self, term: Term) -> str:
        """Of a cell or of a variable."""
        if term.form is Form.LOAD:
            cells, index = map(self._term, term.operands)
            cell = self._arithmetic.cast("index_cast", index, "index")
            return f"{cells.name}[{cell.name}] : {CELLS}"
        if term not in self._variables:
            type_ = f"memref<{element(term.sort)}>"
            self._variables[term] = self._text.fresh(type_, name=term.name)
        return f"{self._variables[term].name}[] : {self._variables[term].type}"

    def _term(self, term: Term) -> Ssa:
        if term in self._known:
            return self._known[term]
        if term.form in (Form.LOAD, Form.VARIABLE):
            value = self._text.read(f"memref.load {self._place(term)}", element(term.sort))
        else:
            value = self._computed(term)
        if term.name and term.form is not Form.VARIABLE:
            self._known[term] = value
        return value

    def _computed(self, term: Term) -> Ssa:
        text, arithmetic, type_ = self._text, self._arithmetic, element(term.sort)
        if isinstance(term.detail, int | float):
            return text.constant(term.detail, type_)
        operands = list(map(self._term, term.operands))
        first, source = operands[0], term.operands[0].sort
        match term.form, term.detail:
            case Form.CALL, Helper() as helper:
                return self._helpers.call(text, helper, operands)
            case Form.LIBRARY, str(name):
                return arithmetic.apply(f"math.{_LIBRARY.get(name, name)}", *operands)
            case Form.CHOOSE, _:
                return arithmetic.select(*operands)
            case Form.NOT, _:
                return arithmetic.apply("arith.xori", first, text.constant(-1, type_))
            case Form.NEG, _ if source.is_real:
                return arithmetic.apply("arith.negf", first)
            case Form.NEG, _:
                return arithmetic.apply("arith.subi", text.constant(0, type_), first)
            case Form.REINTERPRET, _:
                return arithmetic.cast("bitcast", first, type_)
            case Form.CONVERT, _ if source.is_real == (type_ in FLOATS):
                return arithmetic.resized(first, type_, source.is_signed)
            case Form.CONVERT, _ if source.is_real:
                return arithmetic.cast("fptosi" if term.sort.is_signed else "fptoui", first, type_)
            case Form.CONVERT, _:
                return arithmetic.cast("sitofp" if source.is_signed else "uitofp", first, type_)
        column = 2 if source.is_real else int(source.is_signed)
        if term.form in _PREDICATES:
            return arithmetic.compare(_PREDICATES[term.form][column], *operands)
        return arithmetic.apply(f"arith.{_OPCODES[term.form][column]}", *operands)
