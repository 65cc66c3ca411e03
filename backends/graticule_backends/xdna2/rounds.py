"""How many tokens each FIFO carries in a round: the least work after which all are in step."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from graticule_backends.balance import balanced
from graticule_backends.xdna2.cores import Body
from graticule_backends.xdna2.design import Design

_RELEASE = re.compile(r"aie\.objectfifo\.release @(\w+)\((\w+)")


@dataclass(frozen=True, slots=True)
class Round:
    tokens: tuple[int, ...]  # for each FIFO
    passes: tuple[int, ...]  # for each core
    is_exact: bool  # rather than a guess, as it is where data decides or rates disagree


def round_of(design: Design, symbols: Sequence[str], bodies: Sequence[Body]) -> Round:
    numbers = {symbol: at for at, symbol in enumerate(symbols)}
    uses, is_exact = list[tuple[int, int, int]](), True
    for core, body in enumerate(bodies):
        counts = Counter[tuple[str, ...]]()
        for line in body.lines:
            if found := _RELEASE.match(line.text):
                counts[found.groups()] += line.repeats
                is_exact &= line.is_steady and line.repeats > 0
        uses += ((core, numbers[symbol], count) for (symbol, _), count in counts.items())
    for actor, link in enumerate(design.links, len(bodies)):
        uses += ((actor, fifo, 1) for fifo in (*link.sources, *link.targets))
    parts = balanced(uses)
    tokens = {at: count for each in parts for at, count in each.tokens.items()}
    passes = {at: count for each in parts for at, count in each.passes.items()}
    return Round(
        tuple(tokens.get(at, 1) for at in range(len(symbols))),
        tuple(passes.get(at, 1) for at in range(len(bodies))),
        is_exact and all(each.is_exact for each in parts),
    )
