"""Writes LLVM IR as text, which is several times quicker than building it with `llvmlite.ir`.

Nothing here makes a phi: a variable is a stack slot, which LLVM promotes to a register.
"""

import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

BYTES = {"i8": 1, "i16": 2, "i32": 4, "i64": 8, "float": 4, "double": 8, "ptr": 8}
_SUFFIXES = {"float": "f32", "double": "f64", "ptr": "p0"}
_METADATA = """\
!0 = distinct !{!0, !1, !2}
!1 = !{!"llvm.loop.unroll.disable"}
!2 = !{!"llvm.loop.isvectorized", i32 1}
!3 = !{i32 1}"""


@dataclass(frozen=True, slots=True)
class Kind:
    """An LLVM type: one element, or a vector of `lanes` of them."""

    element: str
    lanes: int = 1

    def __str__(self) -> str:
        return self.element if self.lanes == 1 else f"<{self.lanes} x {self.element}>"

    def of(self, element: str) -> "Kind":
        return replace(self, element=element)

    @property
    def bytes(self) -> int:
        return BYTES[self.element] * self.lanes

    @property
    def suffix(self) -> str:
        """How the name of an overloaded intrinsic spells this type."""
        element = _SUFFIXES.get(self.element, self.element)
        return element if self.lanes == 1 else f"v{self.lanes}{element}"


I1, I32, I64, POINTER = Kind("i1"), Kind("i32"), Kind("i64"), Kind("ptr")


@dataclass(frozen=True, slots=True)
class Operand:
    kind: Kind
    name: str

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"


@dataclass(frozen=True, slots=True)
class Variable:
    kind: Kind
    pointer: Operand


def integer(value: int, kind: Kind = I64) -> Operand:
    return Operand(kind, f"{value:d}" if kind.lanes == 1 else f"splat ({kind.element} {value:d})")


def real(value: float, kind: Kind) -> Operand:
    # LLVM spells a float, too, as the bits of the equal double.
    bits = f"0x{struct.pack('>d', value).hex()}"
    return Operand(kind, bits if kind.lanes == 1 else f"splat ({kind.element} {bits})")


def integers(element: str, values: Sequence[int]) -> Operand:
    items = ", ".join(f"{element} {value}" for value in values)
    return Operand(Kind(element, len(values)), f"<{items}>")


def alignment_of(size: int) -> int:
    """Enough for whatever a block of so many bytes holds."""
    return min(64, size & -size or 1)


class Module:
    def __init__(self) -> None:
        self._declarations: dict[str, None] = {}
        self._tables: dict[bytes, str] = {}
        self._routines: dict[str, Routine] = {}
        self._shared: dict[str, str] = {}  # the name of each text

    def __contains__(self, name: str) -> bool:
        return name in self._routines

    def routine(self, name: str, result: Kind, parameters: Iterable[Kind]) -> "Routine":
        self._routines[name] = Routine(self, name, result, parameters)
        return self._routines[name]

    def shared(self, routine: "Routine") -> str:
        """Takes in a routine that has no name, unless it has its like. Gives the name."""
        name = self._shared.setdefault(str(routine), f"shared.{len(self._shared)}")
        if name not in self:
            routine._head += name
            routine._linkage, routine._attributes = "internal", "noinline"
            self._routines[name] = routine
        return name

    @property
    def longest_routine(self) -> int:
        return max((routine.position for routine in self._routines.values()), default=0)

    def declare(self, signature: str) -> None:
        self._declarations[f"declare {signature}"] = None

    def table(self, contents: bytes) -> Operand:
        return Operand(POINTER, self._tables.setdefault(contents, f"@table.{len(self._tables)}"))

    def __str__(self) -> str:
        tables = [
            f'{name} = private constant [{len(data)} x i8] c"{_escaped(data)}", align 8'
            for data, name in self._tables.items()
        ]
        routines = map(str, self._routines.values())
        return "\n".join([*self._declarations, *tables, *routines, _METADATA])


class Routine:
    """One function, written from its first instruction to its last."""

    def __init__(self, module: Module, name: str, result: Kind, parameters: Iterable[Kind]) -> None:
        self.module = module
        self.parameters = tuple(Operand(kind, f"%p{i}") for i, kind in enumerate(parameters))
        self._head = f"{result} @{name}"
        self._linkage = self._attributes = ""
        self._slots: list[str] = []
        self._lines: list[str] = []
        self._insertions: dict[int, list[str]] = {}
        self._names = 0

    def __str__(self) -> str:
        head = f"{self._head}({', '.join(map(str, self.parameters))})"
        lines = [f"define {self._linkage} {head} nounwind {self._attributes} {{", *self._slots]
        for position, line in enumerate(self._lines):
            lines += [line, *self._insertions.get(position, ())]
        return "\n".join([*lines, "}"])

    def add_parameter(self, kind: Kind) -> Operand:
        self.parameters += (Operand(kind, f"%p{len(self.parameters)}"),)
        return self.parameters[-1]

    def hide(self) -> None:
        """Makes it private to the module, so that no copy is left once it has been inlined."""
        self._linkage = "internal"

    def do(self, instruction: str) -> None:
        self._lines.append(instruction)

    def value(self, kind: Kind, instruction: str) -> Operand:
        result = Operand(kind, self._name("%v"))
        self.do(f"{result.name} = {instruction}")
        return result

    @property
    def position(self) -> int:
        return len(self._lines) - 1

    @contextmanager
    def back_at(self, position: int) -> Iterator[None]:
        """Adds instructions after an earlier position. Every position stays valid."""
        end = len(self._lines)
        yield
        self._insertions.setdefault(position, []).extend(self._lines[end:])
        del self._lines[end:]

    def binary(self, opcode: str, left: Operand, right: Operand) -> Operand:
        return self.value(left.kind, f"{opcode} {left}, {right.name}")

    def compare(self, predicate: str, left: Operand, right: Operand) -> Operand:
        return self.value(left.kind.of("i1"), f"{predicate} {left}, {right.name}")

    def select(self, condition: Operand, chosen: Operand, otherwise: Operand) -> Operand:
        return self.value(chosen.kind, f"select {condition}, {chosen}, {otherwise}")

    def cast(self, opcode: str, operand: Operand, element: str) -> Operand:
        kind = operand.kind.of(element)
        return self.value(kind, f"{opcode} {operand} to {kind}")

    def call(self, kind: Kind, name: str, *arguments: Operand) -> Operand:
        return self.value(kind, self._call(str(kind), name, arguments))

    def call_helper(
        self, name: str, attributes: str, write: Callable[["Routine"], Operand], *arguments: Operand
    ) -> Operand:
        """Of the first argument's kind. It is private to the module, and written at first use."""
        kind = arguments[0].kind
        name = f"{name}.{kind.suffix}"
        if name not in self.module:
            helper = self.module.routine(name, kind, [argument.kind for argument in arguments])
            helper._linkage, helper._attributes = "internal", attributes
            helper.finish(write(helper))
        return self.value(kind, f"call {kind} @{name}({', '.join(map(str, arguments))})")

    def perform(self, name: str, *arguments: Operand) -> None:
        self.do(self._call("void", name, arguments))

    def any(self, mask: Operand) -> Operand:
        if mask.kind.lanes == 1:
            return mask
        return self.call(I1, f"llvm.vector.reduce.or.{mask.kind.suffix}", mask)

    def shuffle(self, left: Operand, right: Operand, picks: Sequence[int]) -> Operand:
        kind = Kind(left.kind.element, len(picks))
        return self.value(kind, f"shufflevector {left}, {right}, {integers('i32', picks)}")

    def widen(self, operand: Operand, lanes: int) -> Operand:
        """Repeats a scalar in every lane."""
        if operand.kind.lanes == lanes:
            return operand
        kind = Kind(operand.kind.element, lanes)
        first = self.value(kind, f"insertelement {kind} poison, {operand}, i32 0")
        return self.shuffle(first, first, [0] * lanes)

    def alike(self, *operands: Operand) -> list[Operand]:
        """All with as many lanes as the widest."""
        lanes = max(operand.kind.lanes for operand in operands)
        return [self.widen(operand, lanes) for operand in operands]

    def offset(self, pointer: Operand, distance: Operand | int) -> Operand:
        """The address `distance` bytes on."""
        step = integer(distance) if isinstance(distance, int) else distance
        return self.value(step.kind.of("ptr"), f"getelementptr i8, {pointer}, {step}")

    def advance(self, pointer: Operand, index: Operand, stride: Operand) -> Operand:
        return self.offset(pointer, self.binary("mul", index, stride))

    # NumPy's arrays need not be aligned, and LLVM works out the alignment of its own slots.
    def load(self, kind: Kind, pointer: Operand) -> Operand:
        return self.value(kind, f"load {kind}, {pointer}, align 1")

    def store(self, operand: Operand, pointer: Operand) -> None:
        self.do(f"store {operand}, {pointer}, align 1")

    def store_past_cache(self, operand: Operand, pointer: Operand, alignment: int) -> None:
        self.do(f"store {operand}, {pointer}, align {alignment}, !nontemporal !3")

    def stack(self, size: int) -> Operand:
        return self._slot(f"[{size} x i8], align {alignment_of(size)}")

    def variable(self, kind: Kind, initial: Operand | None = None) -> Variable:
        variable = Variable(kind, self._slot(str(kind)))
        if initial is not None:
            self.assign(variable, initial)
        return variable

    def read(self, variable: Variable) -> Operand:
        return self.value(variable.kind, f"load {variable.kind}, {variable.pointer}")

    def assign(self, variable: Variable, operand: Operand) -> None:
        self.do(f"store {self.widen(operand, variable.kind.lanes)}, {variable.pointer}")

    def label(self) -> str:
        return self._name("b")

    def start(self, label: str) -> None:
        self.do(f"{label}:")

    def jump(self, label: str) -> None:
        self.do(f"br label %{label}")

    def enter(self, label: str) -> None:
        self.jump(label)
        self.start(label)

    def branch(self, condition: Operand, if_true: str, if_false: str) -> None:
        self.do(f"br {condition}, label %{if_true}, label %{if_false}")

    def leave_unless(self, condition: Operand, label: str) -> None:
        onward = self.label()
        self.branch(condition, onward, label)
        self.start(onward)

    def finish(self, result: Operand) -> None:
        self.do(f"ret {result}")

    @contextmanager
    def when(self, condition: Operand) -> Iterator[None]:
        end = self.label()
        self.leave_unless(condition, end)
        yield
        self.enter(end)

    @contextmanager
    def returning(self, condition: Operand, *, when: bool) -> Iterator[None]:
        """For code that ends in `finish`, and is run if the condition has that value."""
        if_true, if_false = self.label(), self.label()
        self.branch(condition, if_true, if_false)
        self.start(if_true if when else if_false)
        yield
        self.start(if_false if when else if_true)

    @contextmanager
    def counting(
        self, index: Variable, stop: Operand, step: int = 1, as_written: bool = False
    ) -> Iterator[Operand]:
        """Repeats the body for as long as a whole step of `index` remains before `stop`.

        `as_written` saves the time that LLVM would spend on unrolling and vectorising it.
        """
        head, end = self.label(), self.label()
        self.enter(head)
        current = self.read(index)
        following = self.binary("add nsw", current, integer(step))
        self.leave_unless(self.compare("icmp sle", following, stop), end)
        yield current
        self.assign(index, following)
        self.do(f"br label %{head}" + (", !llvm.loop !0" if as_written else ""))
        self.start(end)

    def _call(self, result: str, name: str, arguments: Sequence[Operand]) -> str:
        self.module.declare(f"{result} @{name}({', '.join(str(a.kind) for a in arguments)})")
        return f"call {result} @{name}({', '.join(map(str, arguments))})"

    def _slot(self, description: str) -> Operand:
        pointer = Operand(POINTER, self._name("%s"))
        self._slots.append(f"{pointer.name} = alloca {description}")
        return pointer

    def _name(self, prefix: str) -> str:
        self._names += 1
        return f"{prefix}{self._names}"


def _escaped(data: bytes) -> str:
    return "\\" + data.hex("\\") if data else ""
