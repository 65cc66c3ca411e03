"""A run as one self-contained SVG: a panel for each monitor of spikes or state, on one time axis.

Marks that would fall on each other are drawn once, so the file's size follows the picture's.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import cycle
from typing import BinaryIO

import numpy as np

from graticule_analysis.amounts import amount
from graticule_analysis.spiking.network import Slice, SpikeMonitor, StateMonitor
from graticule_backends import svg
from graticule_backends.arrays import Reals
from graticule_backends.spiking.recording import Recording
from graticule_backends.spiking.results import activity, in_unit, slice_name, state_name, state_unit
from graticule_language.display import show_unit

_KIND = "raster"
_STYLE = (
    "path{fill:none;stroke-linejoin:round}.grid{stroke:#e4e7eb}.frame{fill:none;stroke:#8c959f}"
)
_COLOURS = ("#0b57c2", "#c2410c", "#15803d", "#7e22ce", "#0e7490", "#a16207", "#be185d", "#475569")
_LEFT, _WIDTH, _EDGE, _TOP, _HEADING, _FOOT = 72, 880, 28, 58, 34, 54
_ROW, _LOWEST, _TALLEST, _TRACE_HEIGHT = 18, 28, 360, 130
_TICK_SPACING, _TIME_TICKS = 28, 10
_MOST_PANELS = 32
_SUBPIXELS = 2


@dataclass(frozen=True, slots=True)
class _Panel:
    title: str
    remark: str  # as markup
    height: int
    ticks: list[tuple[float, str]]  # how far down each is, and its label
    marks: list[str]


def is_raster(file: BinaryIO) -> bool:
    return svg.is_document(_KIND, file)


def raster(recording: Recording) -> str:
    network = recording.network
    duration = recording.steps * network.step
    makers = [
        *(partial(_spikes, recording, *x) for x in zip(recording.spikes, cycle(_COLOURS))),
        *(partial(_traces, recording, monitor) for monitor in recording.states),
    ]
    about = f"{amount(duration, 's')}, in steps of {amount(network.step, 's')}"
    if len(makers) > _MOST_PANELS:
        about += f"; the first {_MOST_PANELS} of {len(makers):,} monitors"
    if not makers:
        about += "; no spike or state is monitored"
    body = [svg.text(_LEFT, 30, network.name, "title"), svg.text(_LEFT, 49, about, "faint")]
    unit, symbol = (1.0, "s") if duration > 2 else (1e-3, "ms")
    times = [
        (_WIDTH * x * unit / duration, f"{x:g}") for x in _ticks(0, duration / unit, _TIME_TICKS)
    ]
    bottom = _TOP
    for make in makers[:_MOST_PANELS]:
        panel = make()
        body += [f'<g transform="translate({_LEFT} {bottom + _HEADING})">', *_drawn(panel, times)]
        body.append("</g>")
        bottom += _HEADING + panel.height
    if makers:
        body += [svg.text(_LEFT + x, bottom + 17, label, "middle faint") for x, label in times]
        body.append(svg.text(_LEFT + _WIDTH / 2, bottom + 38, f"Time ({symbol})", "middle"))
    width, height = _LEFT + _WIDTH + _EDGE, bottom + _FOOT
    return svg.document(_KIND, f"{network.name}: spikes", _STYLE, width, height, body)


def _drawn(panel: _Panel, times: list[tuple[float, str]]) -> Iterator[str]:
    yield svg.text(0, -8, panel.title, "bold")
    yield f'<text class="end faint" x="{_WIDTH}" y="-8">{panel.remark}</text>'
    lines = "".join(f"M{x:.1f} 0V{panel.height}" for x, _ in times)
    lines += "".join(f"M-4 {y:.1f}H0" for y, _ in panel.ticks)
    yield f'<path class="grid" d="{lines}"/>'
    yield from (svg.text(-8, y + 4, label, "end faint") for y, label in panel.ticks)
    yield f'<rect class="frame" width="{_WIDTH}" height="{panel.height}"/>'
    yield from panel.marks


def _ticks(low: float, high: float, most: int, least_step: float = 0) -> list[float]:
    step = max(svg.round_step(high - low, most), least_step)
    first, last = math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9)
    return [n * step for n in range(first, last + 1)]


def _spikes(recording: Recording, monitor: SpikeMonitor, colour: str) -> _Panel:
    watched, spikes = monitor.members, recording.spikes[monitor]
    height = min(max(_ROW * watched.size, _LOWEST), _TALLEST)
    pitch, rows = height / watched.size, min(watched.size, height * _SUBPIXELS)
    is_marked = np.zeros((rows, _WIDTH * _SUBPIXELS), bool)
    is_marked[
        spikes.members.astype(np.int64) * rows // watched.size,
        spikes.steps.astype(np.int64) * is_marked.shape[1] // recording.steps,
    ] = True
    # The busier the panel, the finer its marks, so that their density still shows.
    thickness = min(
        1.8, max(1 / _SUBPIXELS, math.sqrt(_WIDTH * height / (8 * is_marked.sum() + 1)))
    )
    length, moves = max(0.7 * pitch, thickness), []
    for row, marked in enumerate(is_marked):
        gaps = np.diff(np.flatnonzero(marked), prepend=0) / _SUBPIXELS
        if gaps.size:
            moves.append(f"M0 {height * (1 - (row + 0.5) / rows):.1f}")
            moves += (f"m{gap:g} 0h{thickness:.1f}m-{thickness:.1f} 0" for gap in gaps.tolist())
    marks = f'<path stroke="{colour}" stroke-width="{length:.1f}" d="{"".join(moves)}"/>'
    title, remark = slice_name(recording.network, watched), activity(recording, watched, spikes)
    return _Panel(title, remark, height, _member_ticks(watched, height), [marks])


def _member_ticks(watched: Slice, height: int) -> list[tuple[float, str]]:
    if watched.size == 1:
        return []
    most = watched.size if watched.size * _ROW <= 4 * _TICK_SPACING else height // _TICK_SPACING
    members = _ticks(watched.start, watched.stop - 1, most, least_step=1)
    return [(height * (1 - (x - watched.start + 0.5) / watched.size), f"{x:,.0f}") for x in members]


def _traces(recording: Recording, monitor: StateMonitor) -> _Panel:
    network, watched = recording.network, monitor.members
    unit = state_unit(network, watched, monitor.state)
    values = np.clip(in_unit(recording.states[monitor][:, : len(_COLOURS)], unit), -1e300, 1e300)
    low, high = float(values.min()), float(values.max())
    margin = (
        0.06 * max(high - low, 1e-4 * abs(high)) if high - low > 1e-100 else abs(high) / 10 or 1
    )
    low, high = low - margin, high + margin
    depths = _TRACE_HEIGHT * ((high - values) / (high - low))
    marks, key = [], ""
    for member, (trace, colour) in enumerate(zip(depths.T, _COLOURS, strict=False), watched.start):
        marks.append(f'<path stroke="{colour}" stroke-width="1.2" d="{_outline(trace)}"/>')
        key += f'  <tspan class="bold" fill="{colour}">{member}</tspan>'
    ticks = [(_TRACE_HEIGHT * (high - x) / (high - low), f"{x:.6g}") for x in _ticks(low, high, 5)]
    title = state_name(network, monitor) + (f" ({show_unit(unit)})" if unit.plain.powers else "")
    rest = watched.size - len(marks)
    remark = f"neuron{'s' * (len(marks) > 1)}{key}" + f"  and {rest:,} not drawn" * bool(rest)
    return _Panel(title, remark, _TRACE_HEIGHT, ticks, marks)


def _outline(depths: Reals) -> str:
    """Through the least and the greatest sample of each pixel, in their order."""
    chosen = [0, len(depths) - 1]
    for part in np.array_split(np.arange(len(depths)), min(_WIDTH, len(depths))):
        chosen += [part[depths[part].argmin()], part[depths[part].argmax()]]
    scale = _WIDTH / len(depths)
    return "M" + " ".join(f"{at * scale:.1f} {depths[at]:.1f}" for at in sorted(set(chosen)))
