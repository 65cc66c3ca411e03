"""The source's names and types in a shader: a multivector is a struct of its coefficients."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from graticule_backends.abi.streams import streams
from graticule_backends.c.names import Names, identifier
from graticule_backends.c.text import Lines, remark
from graticule_backends.shaders.languages import Basic, Language
from graticule_backends.shaders.words import BUILT_IN_FAMILY, VENDORS_WORD
from graticule_language import types
from graticule_language.display import show_type, show_unit
from graticule_language.formats import FLOAT32, UINT32, Integer
from graticule_language.types import Cell, Quantity, Scalar, Type, scalar_count

_BITS = 32


def basic(kind: object) -> Basic | None:
    """What holds it, if anything can. A narrow int is kept extended."""
    if isinstance(kind, Integer):
        return Basic.UINT if kind == UINT32 else Basic.INT if kind.bits <= _BITS else None
    if kind in (Scalar.REAL, FLOAT32):
        return Basic.FLOAT
    return Basic(kind.value) if isinstance(kind, Scalar) else None


def held(kind: Cell) -> Basic:
    found = basic(kind)
    assert found is not None
    return found


class ShaderNames(Names):
    def __init__(self, language: Language) -> None:
        super().__init__()
        self._taken = set(language.keywords)
        self._built_ins = language.built_ins

    def claim(self, *parts: object, is_outer: bool = False) -> str:
        name = identifier(parts, ("gl_", "webgl_"))
        is_built_in = name in self._built_ins or BUILT_IN_FAMILY.fullmatch(name)
        if name in self._taken or VENDORS_WORD.fullmatch(name) or (is_outer and is_built_in):
            name = self.numbered(f"v{name}_") if f"{name}_" in self._taken else f"{name}_"
        self._taken.add(name)
        return name


@dataclass(frozen=True, slots=True)
class Record:
    name: str
    fields: tuple[tuple[str, "Shape"], ...]
    size: int


@dataclass(frozen=True, slots=True)
class Repeated:
    element: "Shape"
    length: int


Shape = Basic | Record | Repeated
"""A type of the shader, whose scalars are those of the source's row, in order."""


def size(shape: Shape) -> int:
    if isinstance(shape, Repeated):
        return shape.length * size(shape.element)
    return shape.size if isinstance(shape, Record) else 1


def innermost(shape: Shape) -> tuple[Basic | Record, list[int]]:
    """What is within the arrays, and their lengths."""
    lengths = []
    while isinstance(shape, Repeated):
        lengths.append(shape.length)
        shape = shape.element
    return shape, lengths


def path_to(shape: Shape, cell: int) -> str:
    if isinstance(shape, Repeated):
        index, rest = divmod(cell, size(shape.element))
        return f"[{index}]{path_to(shape.element, rest)}"
    for name, field in shape.fields if isinstance(shape, Record) else ():
        if cell < size(field):
            return f".{name}{path_to(field, cell)}"
        cell -= size(field)
    return ""


class Shapes:
    """Declares each struct once. What stores nothing is left out, as neither language has it."""

    def __init__(self, language: Language, names: ShaderNames) -> None:
        self.lines = Lines()
        self._language = language
        self._names = names
        self._records: dict[tuple[str | None, tuple[tuple[str, Shape, str], ...]], Record] = {}

    def spelling(self, shape: Shape) -> str:
        inner, lengths = innermost(shape)
        name = inner.name if isinstance(inner, Record) else self._language.types[inner]
        return self._language.array(name, lengths)

    def of(self, type_: Type, wish: Sequence[str]) -> Shape:
        """A struct whose type has no name in the source is called `wish`."""
        match type_:
            case types.Array(element, length):
                return Repeated(self.of(element, wish), length)
            case types.Tuple(items) | types.Struct(items=items):
                record = types.as_record(type_)
                keys = record.names if record else [f"item{x}" for x in range(len(items))]
                if isinstance(type_, types.Tuple) and type_.is_optional:
                    keys = ["is_some", "value"]
                fields = [
                    (key, self.of(item, [*wish, key]), show_type(item))
                    for key, item in zip(keys, items, strict=True)
                    if scalar_count(item)
                ]
                own = type_.declaration.name if isinstance(type_, types.Struct) else None
                return self._record(type_, own, wish, fields)
            case Quantity(form=form) if not form.is_real:
                own = form.alias.name if form.alias else None
                return self._record(type_, own, wish, list(_coefficients(type_)))
        return held(types.cell_of(type_))

    def _record(
        self,
        type_: Type,
        own: str | None,
        wish: Sequence[str],
        fields: Sequence[tuple[str, Shape, str]],
    ) -> Record:
        key = own, tuple(fields)
        if key not in self._records:
            language, inner = self._language, ShaderNames(self._language)
            name = self._names.claim(*([own] if own else wish), is_outer=True)
            named = tuple((inner.claim(field), shape) for field, shape, _ in fields)
            self._records[key] = Record(name, named, scalar_count(type_))
            self.lines.paragraph()
            if show_type(type_) != name:
                self.lines.remark(show_type(type_))
            with self.lines.braces(f"struct {name}", language.after_struct):
                for (field, shape), (*_, about) in zip(named, fields, strict=True):
                    self.lines.add(
                        language.typed(field, self.spelling(shape)) + language.after_field
                    )
                    self.lines.lines[-1] += f" {remark(about)}" if "[" in about else ""
        return self._records[key]


def _coefficients(quantity: Quantity) -> Iterator[tuple[str, Shape, str]]:
    (stream,) = streams(quantity)
    for name, unit in zip(stream.blades, stream.units, strict=True):
        yield name, Basic.FLOAT, f"[{show_unit(unit)}]" if unit.plain.powers else ""
