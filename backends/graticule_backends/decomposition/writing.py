"""Writes each part of a plan as the body of a kernel.

Every part keeps the order of the original, and a value is sent and received at the point where the
original computed it. So the original's own order is one in which no part waits for ever.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from graticule_backends.decomposition.comments import comments_in
from graticule_backends.decomposition.planning import Plan
from graticule_backends.decomposition.steps import Code, Loop, Role, Step, Value, values_in
from graticule_backends.naming import Names


class Crossing(NamedTuple):
    name: str
    type: str
    writer: int
    readers: tuple[int, ...]
    ports: tuple[str, str]  # of the writer, and of each reader
    traffic: float  # in bytes a pass; 0 if it is sent only at the start


@dataclass(frozen=True, slots=True)
class Part:
    label: str  # what it is for, in a word
    parameters: tuple[str, ...]  # those of the original that it has
    body: str


class _Line(NamedTuple):
    loops: tuple[Loop, ...]
    guard: str
    text: str


class Writer:
    def __init__(self, plan: Plan) -> None:
        self._plan, self._steps = plan, plan.reader.steps
        self._readers: dict[Value, list[Step]] = defaultdict(list)
        for step in plan.parts:
            for value in dict.fromkeys(step.reads):
                self._readers[value].append(step)
        codes = [
            (*s.head, *s.code, *(x for loop in s.loops for x in loop.head)) for s in self._steps
        ]
        own = (x for code in codes for x in (*code, *plan.reader.parameters))
        self._names = Names(
            each if isinstance(each, str) else "" if each.is_invented else each.name for each in own
        )
        self._chosen: dict[Value, str] = {}
        self._crossings = dict(self._find_crossings())
        self._inlined = self._find_inlined()
        self.crossings = list(self._crossings.values())
        self._current = 0  # the part being written
        self.parts = [self._part(number) for number in range(plan.count)]

    def _find_crossings(self) -> Iterator[tuple[Value, Crossing]]:
        for step in self._steps:
            for value in () if step.is_constant else step.defines:
                writer = self._plan.parts[step]
                readers = {self._plan.parts[each] for each in self._readers[value]} - {writer}
                if readers:
                    assert value.type
                    self._borrow_name(value, step.variable_read)
                    name, type_ = self._name(value), self._plan.reader.root.spelled(value.type)
                    ports = self._names.fresh(f"{name}_out"), self._names.fresh(f"{name}_in")
                    traffic = self._plan.traffic_of(value) * len(readers)
                    yield value, Crossing(name, type_, writer, (*sorted(readers),), ports, traffic)

    def _borrow_name(self, value: Value, variable: Value | None) -> None:
        """Other parts can call a variable's value by the variable's own name, once."""
        if (
            variable
            and not variable.is_invented
            and self._plan.reader.root.is_unique(variable.name)
        ):
            is_free = variable.name not in self._chosen.values()
            self._chosen.update({value: variable.name} if is_free else {})

    def _find_inlined(self) -> set[Value]:
        """A temporary goes back into its expression, unless a `recv` would pass a step."""
        inlined: set[Value] = set()
        ends: dict[Step, Step] = {}  # the step that each is written in
        next_written = None
        for step in reversed([each for each in self._steps if not each.is_constant]):
            if step.defines and not step.head:
                (value,) = step.defines
                users = [ends.get(each, each) for each in self._readers[value]]
                has_effect = step.uses(Role.INPUT) or step.uses(Role.OUTPUT)
                if value not in self._crossings and (not has_effect or users == [next_written]):
                    inlined.add(value)
                    ends[step] = users[0] if users else step
                    continue
            next_written = step
        return inlined

    def _part(self, number: int) -> Part:
        self._current = number
        own = [step for step in self._steps if self._plan.parts.get(step) == number]
        used = {value for step in own for value in step.all_reads()}
        lines: list[_Line] = []
        for step in self._steps:
            is_own = self._plan.parts.get(step) == number
            if is_own or (step.is_constant and not used.isdisjoint(step.defines)):
                lines += self._lines(step)
                continue
            for value in step.defines:
                if (crossing := self._crossings.get(value)) and number in crossing.readers:
                    text = f"let {self._name(value)} = recv({crossing.ports[1]});"
                    lines.append(_Line(step.loops, "", text))
        parameters = tuple(each.name for each in self._plan.reader.parameters if each in used)
        return Part(self._label(own), parameters, self._nested(lines, 0))

    def _lines(self, step: Step) -> Iterator[_Line]:
        if not self._inlined.isdisjoint(step.defines) or (
            step.copies and self._is_same(step.copies)
        ):
            return
        code, guard = self._text(step.code), self._text(step.guard)
        sent = [each for each in step.defines if each in self._crossings]
        if step.defines:
            if guard:
                code, guard = f"if {guard} {{ {code} }} else {{ {step.otherwise} }}", ""
            part = self._plan.parts.get(step)
            is_used_here = any(self._plan.parts[x] == part for x in self._readers[step.defines[0]])
            if step.head or (is_used_here and not step.variable_read) or not sent:
                code = f"{self._text(step.head or ('let ', step.defines[0], ' ='))} {code};"
            else:
                code = self._send(sent.pop(), code)
        yield _Line(step.loops, guard, "\n".join(step.comments.around(code)))
        for value in sent:
            yield _Line(step.loops, "", self._send(value, self._name(value)))

    def _send(self, value: Value, code: str) -> str:
        code = f"assume({code})" if value.type in self._plan.reader.proved else code
        return f"send({self._crossings[value].ports[0]}, {code});"

    def _nested(self, lines: Sequence[_Line], depth: int) -> str:
        written: list[str] = []
        previous = ""
        for (inner, guard), run in groupby(
            lines, key=lambda x: (x.loops[depth : depth + 1], x.guard * (len(x.loops) == depth))
        ):
            if inner:
                body = self._nested(list(run), depth + 1)
                written += (*inner[0].comments, f"{self._text(inner[0].head)} {{\n{body}\n}}")
                previous = ""
                continue
            text = "\n".join(line.text for line in run)
            if previous.isidentifier() and guard == f"not {previous}":
                written[-1] += f" else {{\n{text}\n}}"
            else:
                written.append(f"if {guard} {{\n{text}\n}}" if guard else text)
            previous = guard
        return "\n".join(written)

    def _text(self, code: Code) -> str:
        neighbours = zip(("{", *code), code, (*code[1:], "}"), strict=False)
        return "".join(x if isinstance(x, str) else self._use(a, x, b) for a, x, b in neighbours)

    def _use(self, before: str | Value, value: Value, after: str | Value) -> str:
        step = value.source
        is_at_home = step and step.variable_read and self._plan.parts[step] == self._current
        if step is None or not (value in self._inlined or is_at_home):
            return self._name(value)
        is_alone = (
            isinstance(before, str)
            and isinstance(after, str)
            and before.rstrip().endswith(("(", ",", " =", "{"))
            and after.lstrip().startswith((")", ",", ";", "}"))
            and (before, after) != ("(", ")")
        )
        text = self._text(step.code)
        return f"({text})" if value.needs_parentheses and not is_alone else text

    def _name(self, value: Value) -> str:
        if value.stands_for and self._is_same(value):
            return self._name(value.stands_for)
        if value.is_invented and value not in self._chosen:
            self._chosen[value] = self._names.fresh(value.name)
        return self._chosen.get(value, value.name)

    def _is_same(self, copy: Value) -> bool:
        """Whether a loop's copy of a variable is in the part that has the variable anyway."""
        assert copy.source and copy.stands_for and copy.stands_for.source
        return self._plan.parts[copy.source] == self._plan.parts[copy.stands_for.source]

    def _label(self, steps: Sequence[Step]) -> str:
        """Its largest state, or else the last thing that it makes."""
        defined = [value for step in steps for value in step.defines]
        held = [*defined, *(x for step in steps for x in step.all_reads() if x.is_constant)]
        state = max(held, key=lambda value: (value.kept, value.is_resident), default=None)
        if state and state.kept:
            return self._name(state)
        mentioned = [value for step in steps for value in values_in(step.code)]
        made = [each for each in defined if each in self._crossings]
        outputs = [each for each in mentioned if each.role is Role.OUTPUT]
        return next((self._name(each) for each in (*outputs, *reversed(made))), "rest")


def lost_comments(original: str, written: str) -> list[str]:
    """Those that had no statement to go with."""
    kept = set(comments_in(written))
    return [each for each in dict.fromkeys(comments_in(original)) if each not in kept]
