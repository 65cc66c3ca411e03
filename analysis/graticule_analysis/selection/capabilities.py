"""What the code needs of its numbers that a chip lacks, and which chips have it."""

from collections.abc import Callable, Iterator
from functools import partial

from graticule_analysis.checks.wording import chips_that
from graticule_analysis.ir.model import Function, Op, Quire
from graticule_analysis.selection.offers import offers_of
from graticule_analysis.selection.transform import kinds_in, values_of
from graticule_language.chips import Chip
from graticule_language.chips.offered import accumulates_exactly, has_format
from graticule_language.diagnostics import Code, Diagnostic
from graticule_language.formats import INT32, Format, RealFormat
from graticule_language.places import Place
from graticule_language.query import Database
from graticule_language.types import Scalar, Type, named_formats

_Test = Callable[[Chip], bool]


def accumulates_plain_reals(code: Function) -> bool:
    return any(value.type == Quire(Scalar.REAL) for value, _ in values_of(code))


def missing(
    db: Database, module: str, code: Function, chip: Chip, number: RealFormat | None
) -> Iterator[Diagnostic]:
    """Each lack once, at its first use. `number` is what `real` was told to be."""
    seen = set()
    for need, place, test in _needs(code, number):
        if need not in seen:
            seen.add(need)
            if not test(chip):
                message = f"this needs {need}, which `{chip.name}` does not have"
                able = chips_that(db, module, test) or "nor does any other chip"
                yield Diagnostic(Code.CAPABILITY_MISSING, f"{message}; {able}", place)


def _needs(code: Function, number: RealFormat | None) -> Iterator[tuple[str, Place, _Test]]:
    for parameter in code.parameters:
        yield from (_format(each, parameter.place) for each in _named(parameter.type))
    # The cells of a long token are many, but alike.
    for value, operation in {(x.type, by): (x, by) for x, by in values_of(code)}.values():
        place = operation.origin.place if operation else code.place
        if operation and operation.op is Op.ACCUMULATE:
            yield _exact(kinds_in(value)[0], number, place)
        # A wider int may stand in the code that the source never named.
        for kind in kinds_in(value) if operation else ():
            if kind is Scalar.REAL:
                yield _format(number, place) if number else ("`real`", place, _has_reals)
            elif isinstance(kind, RealFormat):
                yield _format(kind, place)
        if operation:
            yield from (_format(each, place) for each in _named(operation.origin.type))


def _named(type_: Type) -> Iterator[Format]:
    return (each for each in named_formats(type_) if each != INT32)


def _format(format_: Format, place: Place) -> tuple[str, Place, _Test]:
    return f"`{format_.name}`", place, partial(has_format, word=format_.word)


def _has_reals(chip: Chip) -> bool:
    return bool(offers_of(chip, is_exact=False))


def _exact(
    kind: RealFormat | Scalar, number: RealFormat | None, place: Place
) -> tuple[str, Place, _Test]:
    format_ = number if isinstance(kind, Scalar) else kind
    if format_:
        test = partial(accumulates_exactly, word=format_.word)
        return f"exact accumulation of `{format_.name}`", place, test

    def can(chip: Chip) -> bool:
        words = (each.representation.format_word for each in offers_of(chip, is_exact=True))
        return any(accumulates_exactly(chip, each) for each in words)

    return "exact accumulation", place, can
