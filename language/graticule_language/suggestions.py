"""What a misspelt name may have meant."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher, get_close_matches
from functools import cached_property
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
_FEW = _MOST_COMPARED // 2  # in a lexicon, which leaves room for the locals and the built-in names
_VERY_ALIKE = 0.8


@dataclass(frozen=True)
class Lexicon:
    """Names that are indexed once for any number of searches."""

    names: frozenset[str]

    def near(self, name: str) -> Iterator[str]:
        """All of a few names; of many, those that `closest` has to look at."""
        if len(self.names) <= _FEW:
            yield from self.names
        elif len(name) <= _LONGEST:
            for slips in _slips(name):
                yield from (each for slip in slips for each in self._by_folded.get(slip, ()))
            distances = map(int.bit_count, map(_pairs_in(name).__xor__, self._masks.values()))
            ranked = nsmallest(_SHORTLIST, zip(distances, self._masks, strict=True))
            yield from (each for _, each in ranked)

    @cached_property
    def _by_folded(self) -> Mapping[str, Sequence[str]]:
        found = defaultdict(list)
        for name in self.names:
            found[_folded(name)].append(name)
        return found

    @cached_property
    def _masks(self) -> Mapping[str, int]:
        return {name: _pairs_in(name) for name in self.names}


def _pairs_in(name: str) -> int:
    """A bit for each pair of neighbouring letters. No two pairs of small letters share one."""
    return sum({1 << (75 * ord(a) + ord(b)) % 2039 for a, b in pairwise(name)})


def _folded(name: str) -> str:
    return appearance(name).casefold()


def _slips(name: str) -> tuple[set[str], set[str]]:
    """The folded name, and then that with any two neighbours swapped."""
    folded = _folded(name)
    pairs = enumerate(pairwise(folded))
    return {folded}, {folded[:at] + b + a + folded[at + 2 :] for at, (a, b) in pairs}


def closest(name: str, candidates: Iterable[str]) -> list[str]:
    """Those that differ in case or encoding, else by a swap of neighbours, else the most alike."""
    if len(name) > _LONGEST:
        return []
    known = frozenset(candidates) - {name, "", "_"}
    others = sorted(known if len(known) <= _MOST_COMPARED else set(Lexicon(known).near(name)))
    for slips in _slips(name):
        if found := [each for each in others if _folded(each) in slips]:
            return found[:_MOST]
    # People seldom get the first letter wrong: `int` is no misspelling of `Point`.
    scores = {
        each: score
        for each in get_close_matches(name, others, _MOST * 2)
        if (score := SequenceMatcher(None, each, name).ratio()) >= _VERY_ALIKE
        or each[0].casefold() == _folded(name)[:1]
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
