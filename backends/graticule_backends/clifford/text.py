"""Writes operations of the dialect, and gives its long types short aliases."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from graticule_analysis.ir.model import Function
from graticule_backends.clifford.source_types import translated
from graticule_backends.clifford.types import INT, REALS, Array, Quantity, Tuple, Type
from graticule_backends.mlir.attributes import array, dictionary
from graticule_backends.mlir.text import Names, assignments
from graticule_language import types
from graticule_language.display import show_type


class Ssa(NamedTuple):
    name: str
    type: Type


class Module:
    def __init__(self) -> None:
        self.functions: list[Function] = []
        self.definitions: list[str] = []
        self._symbols: dict[Function, str] = {}
        self._aliases: dict[Type, str] = {}
        self._wishes: dict[Type, str] = {}
        self._symbol_names, self._alias_names = Names(), Names()

    def symbol(self, function: Function) -> str:
        if function not in self._symbols:
            self._symbols[function] = self._symbol_names.fresh(function.name)
            self.functions.append(function)
        return self._symbols[function]

    def type(self, source: object) -> Type:
        """Remembers what the source calls it and its parts, for their aliases."""
        found = translated(source)
        if found not in self._wishes:
            self._wishes[found] = ""
            match source:
                case types.Array(element):
                    self.type(element)
                case types.Tuple(items) | types.Struct(items=items):
                    for item in items:
                        self.type(item)
            if isinstance(source, types.Quantity | types.Struct):
                self._wishes[found] = show_type(source).partition(" in ")[0].replace("/", " per ")
        return found

    def spelt(self, type_: Type) -> str:
        """A quantity or a struct has an alias, which is defined at its first use."""
        if type_ in self._aliases:
            return self._aliases[type_]
        wish, text = self._wishes.get(type_), str(type_)
        match type_:
            case Array(length, element):
                return f"!clifford.array<{length} x {self.spelt(element)}>"
            case Tuple(items):
                text = f"tuple<{', '.join(map(self.spelt, items))}>"
            case Quantity(space=space) if not wish:
                wish = "real" if space == REALS else f"grades{''.join(map(str, type_.grades))}"
        if not wish:
            return text
        self._aliases[type_] = f"!{self._alias_names.fresh(wish.rstrip('>]'))}"
        self.definitions.append(f"{self._aliases[type_]} = {text}")
        return self._aliases[type_]


class Text:
    """Of one function."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._lines: list[str] = []
        self._depth = 1
        self._count = 0

    def _add(self, line: str) -> None:
        self._lines.append("  " * self._depth + line)

    def _fresh(self, wanted: Sequence[Type]) -> list[Ssa]:
        self._count += len(wanted)
        return [Ssa(f"%{n}", x) for n, x in enumerate(wanted, self._count - len(wanted))]

    def _types(self, values: Sequence[Ssa]) -> str:
        return ", ".join(self._module.spelt(each.type) for each in values)

    def _declared(self, values: Sequence[Ssa]) -> str:
        return ", ".join(f"{each.name}: {self._types([each])}" for each in values)

    def _signature(self, operands: Sequence[Ssa], results: Sequence[Ssa]) -> str:
        given = self._types(results)
        return f"({self._types(operands)}) -> {given if len(results) == 1 else f'({given})'}"

    def _generic(
        self, name: str, operands: Sequence[Ssa], wanted: Sequence[Type], said: Mapping[str, str]
    ) -> list[Ssa]:
        """In the form that tools which do not know the dialect can read too."""
        results, attributes = self._fresh(wanted), f" {dictionary(said)}" if said else ""
        operation = f'"clifford.{name}"({names_of(operands)}){attributes}'
        self._add(f"{assigned(results)}{operation} : {self._signature(operands, results)}")
        return results

    def _emit(self, name: str, result: Type, *operands: Ssa, **said: str) -> Ssa:
        return self._generic(name, operands, [result], said)[0]

    def _fit(self, value: Ssa, wanted: Type) -> Ssa:
        own = value.type
        if isinstance(own, Quantity) and isinstance(wanted, Quantity):
            kept = frozenset(own.blades) & frozenset(wanted.blades)
            if len(kept) < len(own.blades):
                narrow = Quantity.of(own.unit, own.space, kept)
                is_all = narrow.blades == wanted.blades and own.unit == wanted.unit
                value = self._emit("grade", wanted if is_all else narrow, value)
        return value if value.type == wanted else self._emit("convert", wanted, value)

    def _int(self, number: int) -> Ssa:
        return self._emit("constant", INT, value=array([number]))

    def _given(self, values: Sequence[Ssa]) -> str:
        return f" {names_of(values)} : {self._types(values)}" if values else ""

    def _within_region(
        self, body: Callable[[], Sequence[Ssa]], closing: str = "}", ending: str = "scf.yield"
    ) -> None:
        self._depth += 1
        self._add(ending + self._given(body()))
        self._depth -= 1
        self._add(closing)

    def _for(
        self,
        bounds: Sequence[Ssa],
        first: Sequence[Ssa],
        body: Callable[[Sequence[Ssa]], Sequence[Ssa]],
    ) -> list[Ssa]:
        step, kept = self._int(1), [each.type for each in first]
        results, (index, *carried) = self._fresh(kept), self._fresh([INT, *kept])
        head = f"{index.name} = {bounds[0].name} to {bounds[1].name} step {step.name}"
        if first:
            head += f" iter_args({assignments(carried, first)}) -> ({self._types(first)})"
        self._add(f"{assigned(results)}scf.for {head} : {INT} {{")
        self._within_region(lambda: body([index, *carried]))
        return results


def names_of(values: Sequence[Ssa]) -> str:
    return ", ".join(each.name for each in values)


def assigned(results: Sequence[Ssa]) -> str:
    return f"{names_of(results)} = " if results else ""
