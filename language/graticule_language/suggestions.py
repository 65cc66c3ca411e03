"""What a misspelt name may have meant."""

from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher, get_close_matches
from heapq import nsmallest
from itertools import pairwise

from graticule_language.algebra.clifford import Algebra, Blade
from graticule_language.diagnostics import Fix
from graticule_language.look_alikes import appearance, difference
from graticule_language.places import Place
from graticule_language.prose import listed_names

_MOST = 3
_LONGEST = 100  # characters; the work grows with their square
_MOST_COMPARED, _SHORTLIST = 200, 20  # of more, only those with the most like pairs of letters
_VERY_ALIKE = 0.8


def closest(name: str, candidates: Iterable[str]) -> list[str]:
    """Those that differ in case or encoding, else by a swap of neighbours, else the most alike."""
    if len(name) > _LONGEST:
        return []
    others = sorted(set(candidates) - {name, "", "_"})
    folded = appearance(name).casefold()
    swaps = {
        folded[:at] + folded[at + 1] + folded[at] + folded[at + 2 :]
        for at in range(len(folded) - 1)
    }
    for slips in ({folded}, swaps):
        if found := [each for each in others if appearance(each).casefold() in slips]:
            return found[:_MOST]
    if len(others) > _MOST_COMPARED:
        pairs = set(pairwise(name))
        others = nsmallest(_SHORTLIST, others, key=lambda x: len(pairs ^ set(pairwise(x))))
    # People seldom get the first letter wrong: `int` is no misspelling of `Point`.
    scores = {
        each: score
        for each in get_close_matches(name, others, _MOST * 2)
        if (score := SequenceMatcher(None, each, name).ratio()) >= _VERY_ALIKE
        or each[0].casefold() == folded[:1]
    }
    return [each for each in scores if scores[each] == max(scores.values())][:_MOST]


def closest_blades(name: str, algebra: Algebra, among: Iterable[Blade]) -> list[str]:
    """A name with the right vectors in another order, such as `E21`, keeps that order."""
    if algebra.parse_blade(name.lower()):
        return [name.lower()]
    spellings = [algebra.blade_name(each) for each in among if each]
    # `e14` was more likely meant for another bivector than for `e1`.
    as_long = (each for each in spellings if len(each) == len(name))
    return closest(name, as_long) or closest(name, spellings)


def question(suggestions: Sequence[str]) -> str | None:
    return f"did you mean {listed_names(suggestions, 'or')}?" if suggestions else None


def look_alike(name: str, suggestions: Sequence[str]) -> str | None:
    """For a suggestion that would seem to be what was written."""
    for each in suggestions:
        if each != name and appearance(each) == appearance(name):
            return f"did you mean `{each}`? It looks the same, but {difference(name, each)}"
    return None


def replacements(place: Place, suggestions: Iterable[str]) -> tuple[Fix, ...]:
    return tuple(Fix.replacing(f"Write `{each}`", place, each) for each in suggestions)
