"""The Pareto front."""

from collections.abc import Iterable

from graticule_backends.exploration.points import Figures


def pareto_front(candidates: Iterable[Figures]) -> list[Figures]:
    """Those that no other equals or betters in every figure, each once, by rising energy."""
    front: list[Figures] = []
    # Whatever betters a candidate sorts before it, and is on the front or bettered from there.
    for each in sorted(set(candidates)):
        _, latency, area = each
        if not any(other[1] <= latency and other[2] <= area for other in reversed(front)):
            front.append(each)
    return front
