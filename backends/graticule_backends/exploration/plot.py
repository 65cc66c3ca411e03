"""A sweep as one self-contained SVG: each pair of figures in a panel, and a key to the front."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import BinaryIO, NamedTuple

from graticule_backends import svg
from graticule_backends.exploration.axes import Axis, axis, prefixed_axis
from graticule_backends.exploration.points import Figures
from graticule_backends.exploration.report import CAVEAT, SQUARE_MILLIMETRE, Report, amounts

_KIND = "exploration"
_STYLE = (
    ".number{font-weight:bold;fill:#0b57c2;stroke:#fff;stroke-width:3px;paint-order:stroke}"
    ".grid{stroke:#e4e7eb}.frame{fill:none;stroke:#8c959f}"
    ".front{fill:#0b57c2;stroke:#fff}.dominated{fill:#fff;fill-opacity:0;stroke:#8c959f}"
)
_PAIRS = ((1, 0), (2, 0), (2, 1))  # across and up, as indices of Figures
_SIDE, _GUTTER, _TOP, _EDGE, _LINE = 290, 88, 96, 24, 19
_WIDTH = len(_PAIRS) * (_SIDE + _GUTTER) + _EDGE
_DIGIT, _TEXT_HEIGHT, _RADIUS = 7.5, 12, 5
_KEY_COLUMNS = (150, 240, 340)  # where the figures end
_KEY_LABELS, _LONGEST_LABEL = 366, 105
_MOST_IN_KEY, _MOST_NAMED = 200, 4


class _Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def overlaps(self, other: "_Box") -> bool:
        across = self.left < other.right and other.left < self.right
        return across and self.top < other.bottom and other.top < self.bottom


def is_plot(file: BinaryIO) -> bool:
    return svg.is_document(_KIND, file)


def plot(report: Report) -> str:
    labels: defaultdict[Figures, list[str]] = defaultdict(list)
    for row, estimate in report.placed():
        labels[estimate.figures].append(row.label())
    title = f"{report.system}: energy, latency and area"
    body = [svg.text(_EDGE, 32, title, "title")]
    body.append(svg.text(_EDGE, 53, f"{report.headline()}. {CAVEAT}", "faint"))
    height = _TOP
    if labels:
        names = {each: _names(found) for each, found in labels.items()}
        key_top = _TOP + _SIDE + 74
        body += [*_legend(), *_panels(report, names), *_key(report, names, key_top)]
        height = key_top + _LINE * min(len(report.numbers), _MOST_IN_KEY + 1) + _EDGE
    return svg.document(_KIND, title, _STYLE, _WIDTH, height, body)


def _names(every: Sequence[str]) -> str:
    """As many as a line has room for."""
    labels = list(every[:_MOST_NAMED])
    while len(labels) > 1 and len("; ".join(labels)) > _LONGEST_LABEL - len("; and 9,999 more"):
        labels.pop()
    rest = len(every) - len(labels)
    return "; ".join(labels) + (f"; and {rest:,} more" if rest else "")


def _legend() -> Iterator[str]:
    yield _circle(_EDGE + _RADIUS, 70, "front")
    yield svg.text(_EDGE + 16, 74, "on the front of all three figures; lower is better", "faint")
    yield _circle(_KEY_LABELS + _RADIUS, 70, "dominated")
    yield svg.text(_KEY_LABELS + 16, 74, "dominated", "faint")


def _panels(report: Report, names: dict[Figures, str]) -> Iterator[str]:
    energies, latencies, areas = zip(*names, strict=True)
    axes = (
        prefixed_axis("Energy a period", "J", energies),
        prefixed_axis("Latency", "s", latencies),
        axis("Area", "mm²", SQUARE_MILLIMETRE, areas),
    )
    for panel, (across, up) in enumerate(_PAIRS):
        yield f'<g transform="translate({_GUTTER + panel * (_SIDE + _GUTTER)} {_TOP})">'
        yield from _frame(axes[across], axes[up])
        numbers: defaultdict[tuple[int, int], list[int]] = defaultdict(list)
        # The front is drawn last, to lie on top.
        for figures in sorted(names, key=lambda each: (each in report.numbers, each)):
            x = _SIDE * axes[across].share(figures[across])
            y = _SIDE * (1 - axes[up].share(figures[up]))
            tip = f"{names[figures]}: {', '.join(amounts(figures))}"
            yield _circle(x, y, "front" if figures in report.numbers else "dominated", tip)
            if 0 < report.numbers.get(figures, 0) <= _MOST_IN_KEY:
                numbers[round(x), round(y)].append(report.numbers[figures])
        yield from _numbered(numbers)
        yield "</g>"


def _frame(across: Axis, up: Axis) -> Iterator[str]:
    for tick in across.ticks:
        x = _SIDE * across.share(tick * across.unit)
        yield f'<path class="grid" d="M{x:.1f} 0V{_SIDE}"/>'
        yield svg.text(x, _SIDE + 17, f"{tick:.6g}", "middle faint")
    for tick in up.ticks:
        y = _SIDE * (1 - up.share(tick * up.unit))
        yield f'<path class="grid" d="M0 {y:.1f}H{_SIDE}"/>'
        yield svg.text(-7, y + 4, f"{tick:.6g}", "end faint")
    yield f'<rect class="frame" width="{_SIDE}" height="{_SIDE}"/>'
    yield svg.text(_SIDE / 2, _SIDE + 37, across.title, "middle")
    widest = max(len(f"{tick:.6g}") for tick in up.ticks)
    upright = svg.text(-_SIDE / 2, -min(16 + _DIGIT * widest, _GUTTER - 24), up.title, "middle")
    yield f'<g transform="rotate(-90)">{upright}</g>'


def _numbered(numbers: dict[tuple[int, int], list[int]]) -> Iterator[str]:
    """Each label takes the nearest free place by its mark. With none, the mark's tip must do."""
    taken = [_Box(x - _RADIUS, y - _RADIUS, x + _RADIUS, y + _RADIUS) for x, y in numbers]
    for (x, y), found in numbers.items():
        label = ", ".join(map(str, found[:_MOST_NAMED])) + "…" * (len(found) > _MOST_NAMED)
        for box in _places(x, y, _DIGIT * len(label)):
            is_inside = box.left >= 0 and box.right <= _SIDE and box.bottom <= _SIDE
            if is_inside and not any(map(box.overlaps, taken)):
                taken.append(box)
                yield svg.text((box.left + box.right) / 2, box.bottom - 2, label, "middle number")
                break


def _places(x: float, y: float, width: float) -> Iterable[_Box]:
    for gap in (_RADIUS + 1, _RADIUS + 6):
        for right, down in ((1, -1), (1, 0), (0, -1), (-1, -1), (-1, 0), (1, 1), (0, 1), (-1, 1)):
            reach = gap / math.hypot(right, down) + 1
            left = x + right * (reach + width / 2) - width / 2
            top = y + down * (reach + _TEXT_HEIGHT / 2) - _TEXT_HEIGHT / 2
            yield _Box(left, top, left + width, top + _TEXT_HEIGHT)


def _key(report: Report, names: dict[Figures, str], top: int) -> Iterator[str]:
    for x, heading in zip(_KEY_COLUMNS, ("Energy", "Latency", "Area"), strict=True):
        yield svg.text(x, top, heading, "end bold")
    yield svg.text(_KEY_LABELS, top, "Points", "bold")
    for figures, number in report.numbers.items():
        y = top + _LINE * number
        if number > _MOST_IN_KEY:
            yield svg.text(_KEY_LABELS, y, f"and {len(report.numbers) - _MOST_IN_KEY:,} more")
            return
        yield svg.text(_EDGE + 24, y, str(number), "end number")
        for x, amount in zip(_KEY_COLUMNS, amounts(figures), strict=True):
            yield svg.text(x, y, amount, "end")
        label = names[figures]
        yield svg.text(_KEY_LABELS, y, label[:_LONGEST_LABEL] + "…" * (len(label) > _LONGEST_LABEL))


def _circle(x: float, y: float, kind: str, tip: str = "") -> str:
    radius, title = _RADIUS - (kind != "front"), tip and f"<title>{svg.escaped(tip)}</title>"
    return f'<circle class="{kind}" cx="{x:.1f}" cy="{y:.1f}" r="{radius}">{title}</circle>'
