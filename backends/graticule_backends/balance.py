"""The least work after which every channel of a network is as it was."""

from collections import defaultdict
from collections.abc import Iterable
from fractions import Fraction
from math import lcm
from typing import NamedTuple


class Balanced(NamedTuple):
    """A connected part of a network."""

    passes: dict[int, int]  # by actor
    tokens: dict[int, int]  # by channel
    is_exact: bool  # or else its actors disagree, and these suit only some of them


def balanced(uses: Iterable[tuple[int, int, int]]) -> list[Balanced]:
    """Each use is an actor, a channel, and the tokens that it moves there in a pass."""
    by_actor: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
    by_channel: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
    for actor, channel, count in uses:
        if count:
            by_actor[actor].append((channel, count))
            by_channel[channel].append((actor, count))
    parts, seen = [], set[int]()
    for first in (each for each in by_actor if each not in seen):
        passes, tokens = {first: Fraction(1)}, dict[int, Fraction]()
        reached, is_exact = [first], True
        for actor in reached:
            for channel, count in by_actor[actor]:
                moved = tokens.setdefault(channel, passes[actor] * count)
                is_exact &= moved == passes[actor] * count
                for other, theirs in by_channel.pop(channel, ()):
                    if other not in passes:
                        passes[other] = moved / theirs
                        reached.append(other)
        seen.update(reached)
        scale = lcm(*(each.denominator for each in passes.values()))
        whole = {actor: int(each * scale) for actor, each in passes.items()}
        parts.append(Balanced(whole, {at: int(x * scale) for at, x in tokens.items()}, is_exact))
    return parts
