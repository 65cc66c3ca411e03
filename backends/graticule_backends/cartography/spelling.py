"""Names, figures and sets of nodes, as a person would write them in a chip."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby

from graticule_backends.cartography.chart import Expression
from graticule_backends.naming import identifier
from graticule_language.chips.fabric import Address
from graticule_language.chips.vocabulary import Parameter, Sort
from graticule_language.prose import abridged

_PREFIXES = dict(zip(range(-15, 15, 3), (*"fpnum", "", *"kMGT"), strict=True))
_BYTES = (("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10), ("B", 1))


def some_of(names: Iterable[str]) -> str:
    """A list for a sentence, cut short if it is long."""
    return abridged(list(dict.fromkeys(names)))


def in_bytes(size: float) -> tuple[int, str]:
    return next((int(size) // scale, unit) for unit, scale in _BYTES if size % scale == 0)


def size_text(size: int) -> str:
    return "{} {}".format(*in_bytes(size))


def figure(number: float, unit: str) -> str:
    """To four digits, but for a size, which is exact."""
    if unit == "B":
        return "{}[{}]".format(*in_bytes(number))
    exponent = int(f"{number:.3e}".partition("e")[2]) // 3 * 3
    exponent = max(min(exponent, max(_PREFIXES) if unit == "B/s" else 0), min(_PREFIXES))
    return f"{number / 10.0**exponent:.4g}[{_PREFIXES[exponent]}{unit}]"


def value_of(parameter: Parameter, value: float | str | Expression) -> str:
    if isinstance(value, Expression):
        return value.text
    if isinstance(value, str):
        return f'"{identifier(value)}"' if parameter.sort is Sort.TEXT else value
    return figure(value, parameter.unit) if parameter.unit else str(value)


def resources(counts: Iterable[tuple[str, int]]) -> Expression:
    return Expression(f"[{', '.join(f'{name}({count})' for name, count in counts)}]")


def selection(chosen: Collection[Address], among: Collection[Address]) -> str:
    """The shortest way that is found to pick these out of those."""
    wanted = set(chosen)
    if len(wanted) == len(among):
        return "all"
    addresses = sorted(wanted, key=lambda address: address[::-1])
    plain = str(addresses[0] if len(addresses) == 1 else addresses)
    return min((*_conditions(wanted, among), plain), key=len)


def _conditions(wanted: set[Address], among: Collection[Address]) -> Iterator[str]:
    columns, rows = (sorted({address[axis] for address in among}) for axis in (0, 1))
    if len(among) == len(columns) * len(rows):
        ends = (columns[0], columns[-1]), (rows[0], rows[-1])
        if wanted == {(x, y) for x, y in among if x in ends[0] or y in ends[1]}:
            yield "edge"
    for parity in (0, 1):
        if wanted == {address for address in among if sum(address) % 2 == parity}:
            yield f"(column + row) % 2 == {parity}"
    across, down = ({address[axis] for address in wanted} for axis in (0, 1))
    for axis, name, values, every in ((0, "column", across, columns), (1, "row", down, rows)):
        if wanted == {address for address in among if address[axis] in values}:
            yield _one_of(name, values, every)
    is_block = wanted == {(x, y) for x, y in among if x in across and y in down}
    if is_block and len(across) < len(columns) and len(down) < len(rows):
        sides = _one_of("column", across, columns), _one_of("row", down, rows)
        yield " and ".join(f"({side})" if " or " in side else side for side in sides)


def _one_of(name: str, values: set[int], every: Sequence[int]) -> str:
    first, *others = sorted(values)
    stride = others[0] - first if others else 0
    if stride > 1 and values == {each for each in every if each % stride == first}:
        return f"{name} % {stride} == {first}"
    parts = []
    for is_wanted, run in groupby(every, values.__contains__):
        low, *rest = run
        if is_wanted and not rest:
            parts.append(f"{name} == {low}")
        elif is_wanted:
            bounds = [f"{name} >= {low}"] * (low > every[0])
            bounds += [f"{name} <= {rest[-1]}"] * (rest[-1] < every[-1])
            parts.append(" and ".join(bounds))
    return " or ".join(parts)
