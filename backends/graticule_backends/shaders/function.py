"""`--emit glsl` and `--emit wgsl`: a function that a shader can call."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle

from graticule_analysis.ir.arithmetic import CONVERSIONS
from graticule_analysis.ir.dataflow import constants_of
from graticule_analysis.ir.model import (
    Buffer,
    Function,
    Op,
    Operation,
    Quire,
    Value,
    buffer_of,
    scalar_of,
)
from graticule_backends.backend import Job, System, refuse
from graticule_backends.c.body import BodyWriter
from graticule_backends.c.expressions import Binding, Expression
from graticule_backends.c.text import Lines, comment
from graticule_backends.headings import about
from graticule_backends.shaders.expressions import ShaderDialect
from graticule_backends.shaders.interface import (
    Record,
    Repeated,
    ShaderNames,
    Shape,
    Shapes,
    basic,
    held,
    innermost,
    path_to,
    size,
)
from graticule_backends.shaders.languages import LANGUAGES, Basic, Language
from graticule_language.formats import Format
from graticule_language.types import Cell, Scalar, scalar_count

_ZEROS = {Basic.BOOL: "false", Basic.INT: "0", Basic.UINT: "0u", Basic.FLOAT: "0.0"}


def shader(job: Job) -> str:
    function, language = job.subject, LANGUAGES[job.emit or ""]
    if isinstance(function, System):
        message = f"`{job.entry.name}` is a system, and {language.name} has no channels to wait on"
        refuse(function.place, message, "export a `fn` that its kernels call")
    _refuse_formats(function, language)
    lines = _Writer(function, language).finish(about(job, function))
    return "\n".join([*language.preamble, *lines]) + "\n"


def _refuse_formats(function: Function, language: Language) -> None:
    subject = f"a {language.name} function"
    places = [*(each.place for each in function.parameters), function.place]
    *inputs, output = zip(places, function.body.parameters, strict=True)
    made = ((x.origin.place, value) for x in function.body.walk() for value in x.results)
    for place, value in (*inputs, *made, output):
        for kind in value.type.pattern if isinstance(value.type, Buffer) else (value.type,):
            if isinstance(kind, Quire):
                refuse(place, f"{subject} cannot sum exactly", "use `sum` or `dot`")
            if isinstance(kind, Format) and basic(kind) is None:
                hint = "use `real` or `float32`, and ints of at most 32 bits"
                refuse(place, f"{subject} cannot hold `{kind.name}`", hint)


@dataclass(frozen=True, slots=True)
class _Row:
    """A buffer as flat arrays: one for each type in it, as a shader has no unions."""

    name: str
    arrays: Mapping[Basic, str]

    def cell(self, index: Expression, kind: Cell) -> str:
        return f"{self.arrays[held(kind)]}[{index.text}]"


@dataclass(frozen=True, slots=True)
class _InPlace:
    """An argument or the result. Only in arrays of scalars can a cell be chosen while running."""

    name: str
    shape: Shape

    def cell(self, index: Expression, kind: Cell) -> str:
        if index.is_constant:
            # One out of range is behind a check that fails, but would not compile.
            return self.name + path_to(self.shape, index.bounds.low % size(self.shape))
        text, step, operand = self.name, size(self.shape), index.within(Binding.PRODUCT)
        for axis, length in enumerate(innermost(self.shape)[1]):
            step //= length
            parts = f" / {step}" * (step > 1) + f" % {length}" * (axis > 0)
            text += f"[{operand + parts if parts else index.text}]"
        return text


class _Writer(BodyWriter):
    def __init__(self, function: Function, language: Language) -> None:
        names = ShaderNames(language)
        self._symbol = names.claim(function.name, is_outer=True)
        self._dialect = ShaderDialect(language, names, self._symbol)
        super().__init__(function.body, self._dialect, names)
        self.tables = Lines()
        self._function = function
        self._language = language
        self._shapes = Shapes(language, names)
        self._arrays = Lines(depth=1)
        self._checks = function.checks()
        self._failure = names.claim(self._symbol, "failure", is_outer=True)
        self._return = "return;"
        self._counters: list[str] = []  # of the loops that copy, by depth
        constants = constants_of(function.body)
        self._indexed = {
            each.operands[0]
            for each in function.body.walk()
            if each.op in (Op.LOAD, Op.STORE) and each.operands[1] not in constants
        }

    def finish(self, about: Sequence[str]) -> list[str]:
        head = self._body()
        remarks = [*about, "", "Reals are float32."]
        if self._checks:
            self.tables.paragraph()
            declared = self._language.outer_variable(self._failure, self._type(Scalar.INT))
            self.tables.add(f"{declared} = 0;")
            remarks += [f"Unless a call leaves {self._failure} at 0, its result means nothing:"]
            remarks += [f"  {number}: {check.attribute}" for check, number in self._checks.items()]
        function = Lines()
        function.lines += comment(remarks)
        with function.braces(head):
            function.lines += [*self._arrays.lines, *self.lines.lines]
        parts = (self._shapes.lines, self._dialect.lines, self.tables, function)
        return [line for part in parts if part.lines for line in ("", *part.lines)][1:]

    def _body(self) -> str:
        """Gives the function's heading."""
        function, shapes = self._function, self._shapes
        owners = [*((x.name, x.type) for x in function.parameters), ("result", function.result)]
        found = {
            buffer: (name, shapes.of(type_, (self._symbol, name)))
            for (name, type_), buffer in zip(owners, function.body.parameters, strict=True)
            if scalar_count(type_)
        }
        places = {x: _InPlace(self.names.claim(name), shape) for x, (name, shape) in found.items()}
        result = places.get(output := function.body.parameters[-1])
        if result:
            self._arrays.add(
                f"{self._language.variable(result.name, shapes.spelling(result.shape))};"
            )
            self._return = f"return {result.name};"
        if self._checks:
            self.lines.add(f"{self._failure} = 0;")
        rows = {
            buffer: self.allocate(self.names.claim(place.name, "row"), buffer)
            for buffer, place in places.items()
            if buffer in self._indexed and isinstance(innermost(place.shape)[0], Record)
        }
        self.buffers |= {**places, **rows}
        for buffer in (each for each in rows if each is not output):
            self._copy(places[buffer].name, places[buffer].shape, rows[buffer], is_input=True)
        self.block(function.body)
        if result and output in rows:
            self._copy(result.name, result.shape, rows[output], is_input=False)
        self.lines.add(self._return)
        inputs = [(x.name, shapes.spelling(x.shape)) for x in places.values() if x is not result]
        returned = shapes.spelling(result.shape) if result else None
        return self._language.function(self._symbol, inputs, returned)

    def _copy(
        self,
        place: str,
        shape: Shape,
        row: _Row,
        is_input: bool,
        terms: Sequence[str] = (),
        offset: int = 0,
    ) -> None:
        """Between an argument or the result, and the row that the body indexes."""
        if isinstance(shape, Repeated):
            if len(terms) == len(self._counters):
                self._counters.append(self.names.numbered("k"))
            k, step = self._counters[len(terms)], size(shape.element)
            declared = self._language.variable(k, self._type(Scalar.INT))
            with self.lines.braces(f"for ({declared} = 0; {k} < {shape.length}; {k}++)"):
                term = k if step == 1 else f"{step} * {k}"
                self._copy(f"{place}[{k}]", shape.element, row, is_input, [*terms, term], offset)
        elif isinstance(shape, Record):
            for name, field in shape.fields:
                self._copy(f"{place}.{name}", field, row, is_input, terms, offset)
                offset += size(field)
        else:
            index = " + ".join([*terms, *([str(offset)] if offset else [])]) or "0"
            cell = f"{row.arrays[shape]}[{index}]"
            self.lines.add(f"{cell} = {place};" if is_input else f"{place} = {cell};")

    def variable(
        self, name: str, values: Sequence[Value], initial: str | None, is_const: bool = False
    ) -> str:
        declared = self._language.variable(name, self._type(scalar_of(values[0])), is_const)
        self.lines.add(f"{declared};" if initial is None else f"{declared} = {initial};")
        return name

    def counter(self, name: str, index: Value) -> tuple[str, str]:
        return self._language.variable(name, self._type(Scalar.INT)), name

    def allocate(self, name: str, buffer: Value) -> _Row:
        row = self._row(name, buffer)
        for type_, array in row.arrays.items():
            self._arrays.add(f"{self._language.variable(array, self._array(type_, buffer))};")
        return row

    def check(self, operation: Operation, failed: str) -> None:
        with self.lines.braces(f"if ({failed})"):
            self.lines.add(f"{self._failure} = {self._checks[operation]}; {self._return}")

    def operation(self, operation: Operation) -> None:
        if operation.op is Op.TABLE:
            self._table(operation.results[0], operation.attribute)
        else:
            super().operation(operation)

    def load(self, operation: Operation) -> None:
        """An argument's scalar reads better as itself than in a variable, and never changes."""
        buffer, cell = operation.operands
        memory, index = self.buffers[buffer], self.values.get(cell)
        if isinstance(memory, _InPlace) and index and index.is_constant:
            (result,) = operation.results
            self.values[result] = Expression(memory.cell(index, scalar_of(result)))
        else:
            super().load(operation)

    def compute(self, operation: Operation) -> None:
        (result,), operands = operation.results, self.take(operation.operands)
        kind = scalar_of(operation.operands[-1])
        if operation.op in CONVERSIONS:
            self.define(result, self._dialect.converted(operands[0], kind, scalar_of(result)))
        else:
            self.define(result, self._dialect.compute(operation.op, kind, operands))

    def _type(self, kind: Cell) -> str:
        return self._language.types[held(kind)]

    def _array(self, type_: Basic, buffer: Value) -> str:
        return self._shapes.spelling(Repeated(type_, max(buffer_of(buffer).length, 1)))

    def _row(self, name: str, buffer: Value) -> _Row:
        present = set(map(held, set(buffer_of(buffer).pattern)))
        arrays = {
            type_: self.names.claim(name, type_.value) if len(present) > 1 else name
            for type_ in Basic
            if type_ in present
        }
        return _Row(name, arrays)

    def _table(self, buffer: Value, numbers: Sequence[float]) -> None:
        name = self.names.claim(self._symbol, self.names.numbered("table"))
        row = self.buffers[buffer] = self._row(name, buffer)
        cells = list(zip(numbers, cycle(buffer_of(buffer).pattern)))
        for type_, array in row.arrays.items():
            spelling = self._array(type_, buffer)
            items = [
                self._dialect.constant(number, kind) if held(kind) is type_ else None
                for number, kind in cells
            ]
            # What is not finite takes a call, so it is filled in by the function.
            late = {at: x for at, x in enumerate(items) if x and not x.is_constant}
            texts = (x.text if x and x.is_constant else _ZEROS[type_] for x in items)
            declared = self._language.outer_variable(array, spelling, is_const=not late)
            self.tables.paragraph()
            self.tables.add(f"{declared} = {spelling}({', '.join(texts) or _ZEROS[type_]});")
            for at, item in late.items():
                self._arrays.add(f"{array}[{at}] = {item.text};")
