"""Gives each step of a kernel to a part, taking the kernel further apart until that can be done."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from math import ceil

from graticule_analysis.checks.colocation.memory import bytes_of
from graticule_analysis.systems.partition import Partition
from graticule_backends.decomposition.partitioning import Net, Problem, Task, partition
from graticule_backends.decomposition.reading import Approach, Reader, statements
from graticule_backends.decomposition.steps import Role, Step, Value
from graticule_language.diagnostics import Code, Diagnostic, DiagnosticError, Label
from graticule_language.modules import source_at
from graticule_language.places import Place
from graticule_language.prose import counted, listed, quoted
from graticule_language.types import Array

# Traffic comes first, then the number of parts, then of channels, and then using the user's names.
_BYTE_COST, _PART_COST, _CHANNEL_COST, _UNNAMED_COST = 1 << 16, 1 << 10, 2, 1
_MOST_LABELS = 4


@dataclass(frozen=True, slots=True)
class Plan:
    reader: Reader
    parts: dict[Step, int]  # constant steps have none
    is_optimal: bool

    @property
    def traffic(self) -> float:
        readers: dict[Value, set[int]] = defaultdict(set)
        for step, part in self.parts.items():
            for value in step.reads:
                if value.source in self.parts and self.parts[value.source] != part:
                    readers[value].add(part)
        return sum(self.traffic_of(value) * len(parts) for value, parts in readers.items())

    def traffic_of(self, value: Value) -> float:
        return _traffic_of(value, self.reader)

    @property
    def count(self) -> int:
        return len(set(self.parts.values()))


def plan(new_reader: Callable[[Approach], Reader], start: Approach) -> Plan:
    """Raises DiagnosticError for a statement that fits no node and cannot be split."""
    first = _plan(new_reader, replace(start, opened=set(start.opened)))
    if first.count > 1 and (lengths := _side_by_side(first.reader)):
        with suppress(DiagnosticError):
            second = _plan(new_reader, replace(start, bank_lengths=lengths))
            return second if second.traffic < first.traffic else first
    return first


def _side_by_side(reader: Reader) -> dict[Place, int]:
    """Banks so short that arrays of one length, which loops may walk in step, can share nodes."""
    by_length: dict[int, dict[Place, int]] = defaultdict(dict)
    for place, array in reader.arrays.items():
        by_length[array.length][place] = bytes_of(array.element)
    most, lengths = max(each.memory for each in reader.room.supplies), {}
    for length, sizes in by_length.items():
        row = sum(sizes.values())
        if len(sizes) > 1 and row <= most < row * length:
            lengths.update(dict.fromkeys(sizes, _evenly(length, int(most // row))))
    return lengths


def _evenly(length: int, longest: int) -> int:
    return ceil(length / ceil(length / longest))


def _plan(new_reader: Callable[[Approach], Reader], approach: Approach) -> Plan:
    approach = replace(approach, bank_lengths=dict(approach.bank_lengths))
    while True:
        reader = new_reader(approach)
        statements.block(reader, reader.frame.item.body)
        model = _Model(reader)
        tasks = zip(model.groups, model.problem.tasks, strict=True)
        unfit = [group for group, task in tasks if not model.problem.homes(task)]
        if not unfit:
            break
        if not sum(_open(reader, group) for group in unfit):
            raise DiagnosticError(_refusal(reader, unfit[0]))
    labels, is_proved = partition(model.problem, reader.frame.db.checkpoint)
    if labels is None:
        raise DiagnosticError(_too_few_nodes(reader, is_proved))
    parts = {step: part for group, part in zip(model.groups, labels, strict=True) for step in group}
    return Plan(reader, parts, is_proved)


def _traffic_of(value: Value, reader: Reader) -> float:
    """The bytes that go to each other part that reads it, for each pass. Start-up is free."""
    step = value.source
    assert step and value.type
    is_counted = step.is_repeated or not reader.has_loop
    return bytes_of(value.type) * step.runs * is_counted


class _Model:
    def __init__(self, reader: Reader) -> None:
        steps = [step for step in reader.steps if not step.is_constant]
        readers: dict[Value, list[int]] = defaultdict(list)
        for number, step in enumerate(steps):
            for value in dict.fromkeys((*step.defines, *step.reads)):
                if not value.is_constant:
                    readers[value].append(number)
        tied = Partition()
        for value, users in readers.items():
            if value.is_resident or value.type is None:
                tied.join(users)
        for pair in _stream_order(steps):
            tied.join(pair)
        members = tied.sets(range(len(steps)))
        self.groups = [[steps[each] for each in group] for group in members]
        task_of = {each: task for task, group in enumerate(members) for each in group}
        nets = []
        for value, users in readers.items():
            if len(tasks := tuple(dict.fromkeys(task_of[each] for each in users))) > 1:
                weight = ceil(_traffic_of(value, reader) * _BYTE_COST)
                nets.append(Net(tasks, weight + _CHANNEL_COST + _UNNAMED_COST * value.is_invented))
        held = [_held(group) for group in self.groups]
        sizes = {thing: size for each in held for thing, size in each.items()}
        numbers = {thing: number for number, thing in enumerate(sizes)}
        loads = [
            Task(reader.room.hosts(_needs(group)), frozenset(numbers[each] for each in things))
            for group, things in zip(self.groups, held, strict=True)
        ]
        self.problem = Problem(loads, list(sizes.values()), nets, reader.room.supplies, _PART_COST)


def _needs(group: Sequence[Step]) -> frozenset[str]:
    return frozenset().union(*(step.needs for step in group))


def _held(group: Sequence[Step]) -> dict[Value | Step, int]:
    held: dict[Value | Step, int] = {step: step.scratch for step in group if step.scratch}
    for step in group:
        for value in (*step.defines, *step.all_reads()):
            # A constant that is repeated brings the other names of its pattern along.
            siblings = value.source.defines if value.source and value.is_constant else (value,)
            held.update((each, each.kept) for each in siblings if each.kept)
    return held


def _stream_order(steps: Sequence[Step]) -> Iterator[tuple[int, int]]:
    """Steps that must share a part, so that no output runs on once an input has ended.

    Each `send` must still come after every `recv` that it came after, in this pass or the last.
    """
    after: dict[Value, frozenset[int]] = defaultdict(frozenset)
    receives = [number for number, step in enumerate(steps) if step.uses(Role.INPUT)]
    for number, step in enumerate(steps):
        awaited = frozenset().union(*(after[value] for value in step.reads))
        if step.uses(Role.INPUT):
            awaited |= {number}
        for value in (*step.defines, *(each for each in step.reads if each.is_resident)):
            after[value] = awaited
        if not step.uses(Role.OUTPUT):
            continue
        latest = max(awaited, default=None)
        for other in receives:
            shared = {*step.loops} & {*steps[other].loops}
            if other < number and other not in awaited:
                yield other, latest if latest is not None and latest > other else number
            elif other > number and shared:
                is_awaited = latest is not None and shared <= {*steps[latest].loops}
                yield other, latest if latest is not None and is_awaited else number


def _open(reader: Reader, group: Sequence[Step]) -> bool:
    """Says whether there was any way to take the steps further apart."""
    approach, room = reader.approach, reader.room
    held, needs = _held(group), _needs(group)
    hosts = room.hosts(needs) or range(len(room.supplies))
    most = max(room.supplies[each].memory for each in hosts)
    largest = max(each.memory for each in room.supplies)
    arrays = [x for x in held if isinstance(x, Value) and x.source and isinstance(x.type, Array)]
    openings = {place for step in group for place in step.openings} - approach.opened
    is_banked = False
    for array in arrays:
        assert array.source
        limit = largest if openings else most
        declared = reader.arrays.get(array.source.place)
        if declared and array.kept > limit and (length := limit // bytes_of(declared.element)):
            approach.bank_lengths[array.source.place] = _evenly(declared.length, int(length))
            is_banked = True
    if not is_banked:
        approach.opened |= openings
    return is_banked or bool(openings)


def _refusal(reader: Reader, group: Sequence[Step]) -> Diagnostic:
    room, held = reader.room, _held(group)

    def blame(step: Step) -> tuple[bool, bool, int]:
        own, memory = step.needs, sum(_held([step]).values())
        return not room.classes(own, memory), bool(step.obstacle), memory - len(room.hosts(own))

    step = max(group, key=blame)
    needs, memory = _needs(group), sum(held.values())
    if blame(step)[0]:
        held = _held([step])
        needs, memory = step.needs, sum(held.values())
    text = quoted(source_at(reader.frame.db, step.place))
    things = sorted((x for x in held if isinstance(x, Value)), key=lambda value: -value.kept)
    labels = [
        Label(each.source.place, f"`{each.name}` takes {each.kept:,} B")
        for each in things[:_MOST_LABELS]
        if each.source and each.source is not step and room.hosts(needs)
    ]
    names = listed(f"`{each.name}`" for each in things[:_MOST_LABELS])
    reason = step.obstacle or (
        f"it uses {names} at once" if len(things) > 1 else "it is a single operation or value"
    )
    subject = "it needs" if blame(step)[0] else "with what must stay beside it, it needs"
    return Diagnostic(
        Code.RESOURCE_EXCEEDED if room.hosts(needs) else Code.CAPABILITY_MISSING,
        f"{text} cannot be split to fit: {subject} {room.shortfall(needs, memory)}",
        step.place,
        tuple(labels),
        hint=reason,
    )


def _too_few_nodes(reader: Reader, is_proved: bool) -> Diagnostic:
    root, room = reader.root, reader.room
    slots = counted(sum(each.parts for each in room.supplies), "kernel")
    outcome = "there is no split" if is_proved else "the search found no split"
    return Diagnostic(
        Code.RESOURCE_EXCEEDED if is_proved else Code.LIMIT_EXCEEDED,
        f"{outcome} of `{root.declaration.name}` that has a suitable node for every part: "
        f"`{room.name}` takes {slots} in all",
        root.place(root.item.name),
    )
