"""What a chip offers for a plain `real`, the cheapest first."""

from dataclasses import dataclass
from math import ceil

from graticule_language.chips import Chip
from graticule_language.chips.offered import accumulates_exactly, real_formats
from graticule_language.chips.vocabulary import REAL_FORMATS
from graticule_language.formats import FLOAT64, NUMBERS, Posit, RealFormat

FIXED = "fixed"
SHORTEST_WORD = 8
_LONGEST_WORD = 48
_USUAL_WORD = 16
_EMULATION = 10  # how many times dearer, where a chip does not say
_DEFAULTS = ("float32", "float64", "posit32", "posit16", "bfloat16", "posit8")


@dataclass(frozen=True, slots=True)
class Representation:
    """One format for every real, or else fixed point in words of at most so many bits."""

    number: RealFormat | None = None
    word: int | None = None

    @property
    def format_word(self) -> str:
        return self.number.word if self.number else FIXED

    def __str__(self) -> str:
        return self.number.word if self.number else f"{self.word}-bit fixed point"


DOUBLES = Representation(FLOAT64)


@dataclass(frozen=True, slots=True)
class Offer:
    representation: Representation
    cost: int
    shortest: int | None = None  # the shortest word that takes as many multipliers, if any will do


def offers_of(chip: Chip | None, is_exact: bool) -> list[Offer]:
    if chip is None or (words := real_formats(chip)) is None:
        return [Offer(DOUBLES, 1)]
    numerics, found = chip.numerics, []
    usable = [each for each in words if not is_exact or accumulates_exactly(chip, each)]
    # Exact sums are wanted where terms cancel, and a posit keeps the digits of what is left.
    posits = [each for each in usable if is_exact and isinstance(NUMBERS.get(each), Posit)]
    for word in posits or usable:
        usual = (REAL_FORMATS.index(word) + 1) * (_EMULATION if word in numerics.emulated else 1)
        cost = dict(numerics.format_costs).get(word, usual)
        found += (
            _fixed(chip, cost) if word == FIXED else [Offer(Representation(NUMBERS[word]), cost)]
        )
    return sorted(found, key=lambda offer: offer.cost)


def _fixed(chip: Chip, cost: int) -> list[Offer]:
    """A product of words twice as long takes four multipliers."""
    numerics = chip.numerics
    unit = numerics.word_bits or numerics.multiplier_bits or _USUAL_WORD
    longest = numerics.fixed_bits or _LONGEST_WORD
    return [
        Offer(
            Representation(word=min(count * unit, longest)),
            cost * count**2,
            None if numerics.word_bits else max(SHORTEST_WORD, (count - 1) * unit + 1),
        )
        for count in range(1, ceil(longest / unit) + 1)
    ]


def default_of(chip: Chip | None, available: list[Offer]) -> Offer | None:
    """None where there is only fixed point, or it is the chip's own default."""
    by_word = {each.representation.format_word: each for each in available}
    stated = chip.numerics.default_format if chip else None
    word = next((each for each in (stated, *_DEFAULTS) if each in by_word), FIXED)
    return None if word == FIXED else by_word[word]
