"""Builds the text of a region, sharing equal operations and leaving out unused ones."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple, Protocol

from graticule_backends.mlir.cells import FLOATS, bits_of
from graticule_language.formats import Integer
from graticule_language.prose import printable

_VALUE = re.compile(r"%\w+")


class Named(Protocol):
    @property
    def name(self) -> str: ...


class Ssa(NamedTuple):
    name: str
    element: str
    lanes: int = 0  # none, for a scalar

    @property
    def type(self) -> str:
        return type_of(self.element, self.lanes)


class Line(NamedTuple):
    depth: int
    text: str
    repeats: int  # how often it runs in a pass of the endless loop, or in all without one
    is_steady: bool  # whether that holds whatever the data
    pure_result: str | None = None


class Names:
    """Gives out distinct C identifiers, which suit MLIR and a linker alike."""

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self._taken = set(reserved)

    def fresh(self, wanted: str) -> str:
        stem = re.sub(r"\W+", "_", wanted.replace("]", ""), flags=re.ASCII)
        name = stem = stem if stem[:1].isalpha() else f"n{stem}"
        count = 1
        while name in self._taken:
            count += 1
            name = f"{stem}_{count}"
        self._taken.add(name)
        return name


def type_of(element: str, lanes: int) -> str:
    return f"vector<{lanes}x{element}>" if lanes else element


def literal(value: float, element: str) -> str:
    if element == "i1":
        return "true" if value else "false"
    if element == "index":
        return str(value)
    bits = bits_of(element)
    if element not in FLOATS:
        return str(Integer(bits).round(value))
    format_ = FLOATS[element]
    value = float(format_.round(value))
    if not math.isfinite(value):
        return f"0x{format_.encode(value):0{bits // 4}X}"
    digits, e, exponent = repr(value).partition("e")
    return f"{digits}{'' if '.' in digits else '.0'}{e}{exponent}"


def comment(text: str) -> str:
    return f"// {printable(text)}"


def listing(values: Sequence[Ssa]) -> tuple[str, str]:
    return ", ".join(each.name for each in values), ", ".join(each.type for each in values)


def assignments(variables: Iterable[Named], values: Iterable[Named]) -> str:
    return ", ".join(f"{a.name} = {b.name}" for a, b in zip(variables, values, strict=True))


class Text:
    def __init__(self, names: Names) -> None:
        self.names = names
        self._constants: dict[str, Ssa] = {}
        self._lines: list[Line] = []
        self._shared: list[dict[str, Ssa]] = [{}]
        self._repeats, self._is_steady = 1, True
        self._count = 0

    def finish(self) -> list[Line]:
        lines = [
            Line(0, f"{value.name} = arith.constant {text}", 0, True, value.name)
            for text, value in self._constants.items()
        ]
        used: set[str] = set()
        kept = []
        for line in reversed(lines + self._lines):
            if line.pure_result is None or line.pure_result in used:
                used.update(_VALUE.findall(line.text))
                kept.append(line)
        return kept[::-1]

    def fresh(self, element: str, lanes: int = 0, name: str | None = None) -> Ssa:
        if name:
            return Ssa(f"%{self.names.fresh(name)}", element, lanes)
        self._count += 1
        return Ssa(f"%{self._count}", element, lanes)

    def constant(self, value: float, element: str, lanes: int = 0) -> Ssa:
        text = literal(value, element)
        name = f"c{text.replace('-', 'm')}" + (f"_{element}" if element != "index" else "")
        if lanes:
            return self._constant(f"dense<{text}>", element, lanes, f"{name}x{lanes}")
        return self._constant(text, element, 0, text if element == "i1" else name)

    def lane_numbers(self, lanes: int) -> Ssa:
        return self._constant(f"dense<{list(range(lanes))}>", "i32", lanes, "lanes")

    def _constant(self, text: str, element: str, lanes: int, name: str) -> Ssa:
        if lanes or element != "i1":
            text += f" : {type_of(element, lanes)}"
        if text not in self._constants:
            self._constants[text] = self.fresh(element, lanes, name)
        return self._constants[text]

    def pure(self, text: str, element: str, lanes: int = 0) -> Ssa:
        for scope in self._shared:
            if text in scope:
                return scope[text]
        result = self._shared[-1][text] = self.read(text, element, lanes)
        return result

    def read(self, text: str, element: str, lanes: int = 0) -> Ssa:
        """An operation with no effect, whose result may differ each time."""
        result = self.fresh(element, lanes)
        self._add(f"{result.name} = {text}", result.name)
        return result

    def effect(self, text: str, results: Sequence[Ssa] = ()) -> None:
        self._add(f"{listing(results)[0]} = {text}" if results else text, None)

    @contextmanager
    def region(self, repeats: float | None = 1, closing: str = "}") -> Iterator[None]:
        """Of the operation just written. `repeats` is None if data decides, and if it is infinite
        then nothing else counts."""
        outer = self._repeats, self._is_steady
        if repeats == math.inf:
            self._lines = [line._replace(repeats=0) for line in self._lines]
            outer, self._repeats = (0, True), 1
        elif repeats is None:
            self._is_steady = False
        else:
            self._repeats *= int(repeats)
        self._shared.append({})
        yield
        self._shared.pop()
        self._repeats, self._is_steady = outer
        self.effect(closing)

    @contextmanager
    def counting(self, name: str, element: str, rounds: range) -> Iterator[Ssa]:
        """A loop that carries nothing. Gives its index."""
        index, bounds = self.fresh(element, name=name), (rounds.start, rounds.stop, rounds.step)
        start, stop, step = (self.constant(each, element).name for each in bounds)
        self.effect(f"scf.for {index.name} = {start} to {stop} step {step} : {element} {{")
        with self.region(len(rounds)):
            yield index

    def _add(self, text: str, pure_result: str | None) -> None:
        depth = len(self._shared) - 1
        self._lines.append(Line(depth, text, self._repeats, self._is_steady, pure_result))


def function_text(head: str, prologue: Sequence[str], body: Text) -> list[str]:
    """A `func.func` within a module."""
    lines = [*prologue, *("  " * line.depth + line.text for line in body.finish())]
    return ["", f"  func.func {head} {{", *(f"    {line}" for line in lines), "  }"]
