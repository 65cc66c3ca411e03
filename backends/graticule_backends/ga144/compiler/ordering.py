"""Drops what nothing reads, and orders the rest so that each word is made just before its use."""

from collections import defaultdict
from collections.abc import Iterable

from graticule_analysis.reachability import reachable
from graticule_backends.ga144.compiler.steps import (
    LOOPS,
    PORTS,
    Body,
    Kind,
    Operand,
    Step,
    Word,
    words,
)


def pruned(body: Body) -> Body:
    steps = list(body.walk())
    arcs = ((part, x) for step in steps for part, needs in _dependencies(step) for x in needs)
    return _kept(body, reachable((step for step in steps if step.has_effect), arcs))


def _dependencies(step: Step) -> Iterable[tuple[object, Iterable[object]]]:
    yield from ((output, (step,)) for output in step.outputs)
    yield from ((inner, (step,)) for block in step.blocks for inner in block.steps)
    if step.kind not in LOOPS:
        yield step, step.inputs
        for block in step.blocks:
            yield from zip(step.outputs, zip(block.results), strict=True)
        return
    carried = step.carried()
    yield step, step.inputs[: step.kind is Kind.REPEAT]
    yield step, step.blocks[0].results[: step.kind is Kind.WHILE]
    yield from ((parameter, (first, later)) for first, parameter, later in carried)
    yield from zip(step.outputs, ((parameter,) for _, parameter, _ in carried), strict=False)


def _kept(body: Body, live: set[object]) -> Body:
    steps = []
    for step in (each for each in body.steps if each in live):
        inputs, outputs = step.inputs, step.outputs
        blocks = tuple(_kept(block, live) for block in step.blocks)
        if blocks:
            slots = [each[1] for each in step.carried()] if step.kind in LOOPS else outputs
            wanted = [slot in live for slot in slots]
            outputs = tuple(words(_among(outputs, wanted))) if outputs else ()
            for block in blocks:
                block.results = _among(block.results, wanted)
            if step.kind in LOOPS:
                inputs = _among(inputs, wanted)
                blocks[0].parameters = tuple(words(_among(blocks[0].parameters, wanted)))
        steps.append(Step(step.kind, inputs, outputs, step.detail, blocks))
        if step.kind in (Kind.STOP, Kind.FOREVER):
            return Body(body.parameters, steps, (0,) * len(body.results))
    return Body(body.parameters, steps, body.results)


def _among(operands: tuple[Operand, ...], wanted: list[bool]) -> tuple[Operand, ...]:
    """`wanted` is about the last of them."""
    flags = [True] * (len(operands) - len(wanted)) + wanted
    return tuple(operand for operand, flag in zip(operands, flags, strict=True) if flag)


def ordered(body: Body, on_demand: bool) -> Body:
    """Steps that only one arm of a branch reads go there. The rest may keep their order."""
    steps = _sunk(body)
    for step in steps:
        step.blocks = tuple(ordered(block, on_demand) for block in step.blocks)
    return Body(
        body.parameters, _demanded(steps, body.results) if on_demand else steps, body.results
    )


def _touches(step: Step) -> tuple[set[str], set[str]]:
    """The places that it reads, and those that it changes."""
    inner = [each for each in step.walk() if each.kind is Kind.LOAD or each.has_effect]
    changed = {x.detail if x.kind is Kind.STORE else PORTS for x in inner if x.has_effect}
    return {x.detail for x in inner if x.kind is Kind.LOAD and x.detail} - {PORTS}, changed


def _sunk(body: Body) -> list[Step]:
    sites: defaultdict[Word, list[Body]] = defaultdict(list)
    for word in words(body.results):
        sites[word].append(body)
    steps = []
    for old in reversed(body.steps):
        step = old.with_blocks(lambda each: Body(each.parameters, [*each.steps], each.results))
        homes = {site for output in step.outputs for site in sites[output]}
        home = homes.pop() if len(homes) == 1 and not any(_touches(step)) else body
        if home is body:
            steps.append(step)
        else:
            home.steps.insert(0, step)
        has_arms = home is body and step.kind is Kind.IF
        for word in words(step.inputs) if has_arms else step.reads():
            sites[word].append(home)
        for arm in step.blocks if has_arms else ():
            for word in arm.reads():
                sites[word].append(arm)
    return steps[::-1]


def _demanded(steps: list[Step], results: tuple[Operand, ...]) -> list[Step]:
    """Depth first from each effect, with the operand that takes the most work first."""
    maker = {output: index for index, step in enumerate(steps) for output in step.outputs}
    sources: list[list[int]] = []
    cones: list[int] = []  # as bits: the steps whose results each step depends on
    writer: dict[str, int] = {}
    readers: defaultdict[str, list[int]] = defaultdict(list)
    roots = []
    for index, step in enumerate(steps):
        operands = [maker[word] for word in step.reads() if word in maker]
        cone = 1 << index
        for operand in operands:
            cone |= cones[operand]
        cones.append(cone)
        read, changed = _touches(step)
        earlier = [writer[place] for place in read | changed if place in writer]
        for place in read:
            readers[place].append(index)
        for place in changed:
            earlier += readers.pop(place, ())
            writer[place] = index
        roots += [index] * (bool(changed) and step.kind is not Kind.LOAD)
        operands.sort(key=lambda each: -cones[each].bit_count())
        before = sorted(each for each in earlier if not cone >> each & 1)
        sources.append([*before, *operands, *sorted(earlier)])
    roots += (maker[word] for word in words(results) if word in maker)
    order: dict[int, None] = {}
    pending = [(root, False) for root in reversed([*roots, *range(len(steps))])]
    while pending:
        index, is_ready = pending.pop()
        if is_ready:
            order.setdefault(index)
        elif index not in order:
            pending.append((index, True))
            pending += ((each, False) for each in reversed(sources[index]) if each != index)
    return [steps[index] for index in order]
