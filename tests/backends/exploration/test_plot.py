import math
import random
import re
from xml.etree import ElementTree

import pytest

from graticule_backends.exploration.plot import plot
from graticule_backends.exploration.points import Estimate, Figures, Point, Setback, Verdict
from graticule_backends.exploration.report import Report
from tests.sweeps import undominated

SVG = "{http://www.w3.org/2000/svg}"
PREFIXES = {"a": 1e-18, "f": 1e-15, "p": 1e-12, "n": 1e-9, "u": 1e-6, "m": 1e-3, "": 1, "k": 1e3}
FIGURES = ("Energy", "Latency", "Area")


def report_of(figures):
    return Report(
        "s", {Point(f"c{at}"): Estimate(Figures(*f), 1, 0, True) for at, f in enumerate(figures)}
    )


def reading(panel, coordinate):
    """As a person would: from the ticks' labels and the title's unit."""
    is_across = coordinate == "x"
    texts = panel.findall(f"{SVG}text")
    kind, shift = ("middle faint", 0) if is_across else ("end faint", 4)
    ticks = [
        (float(each.get(coordinate)) - shift, float(each.text))
        for each in texts
        if each.get("class") == kind
    ]
    titles = texts if is_across else panel.findall(f"{SVG}g/{SVG}text")
    title = next(each.text for each in titles if each.get("class") == "middle")
    name, symbol, log = re.fullmatch(r"(\w+).* \((\S+?)(, log scale)?\)", title).groups()
    unit = 1e-6 if symbol == "mm²" else PREFIXES[symbol[:-1]]
    scale = math.log if log else float
    assert 2 <= len({value for _, value in ticks}) == len(ticks) <= 9
    (first, low), (last, high) = ticks[0], ticks[-1]

    def position(figures):
        value = scale(figures[FIGURES.index(name)] / unit)
        return first + (last - first) * (value - scale(low)) / (scale(high) - scale(low))

    return position


@pytest.mark.parametrize("spread", [1, 1 + 1e-11, 1.001, 3, 1e3, 1e7])
def test_each_mark_lies_where_the_axes_say(spread):
    chance = random.Random(1)
    for count in (1, 2, 5, 30):
        units = [unit * chance.uniform(1, 1000) for unit in (1e-12, 1e-9, 1e-6)]
        figures = [[unit * spread ** chance.random() for unit in units] for _ in range(count)]
        report = report_of(figures)
        front = [figures[at] for at in undominated(report.to_json()["points"])]
        panels = ElementTree.fromstring(plot(report)).findall(f"{SVG}g")
        assert len(panels) == 3
        for panel in panels:
            across, up = reading(panel, "x"), reading(panel, "y")
            marks = panel.findall(f"{SVG}circle")
            assert len(marks) == len(set(map(tuple, figures)))
            for mark in marks:
                shown = figures[int(re.match(r"c(\d+)", mark.find(f"{SVG}title").text)[1])]
                at = float(mark.get("cx")), float(mark.get("cy"))
                assert at == pytest.approx((across(shown), up(shown)), abs=0.3)
                assert all(0 <= each <= 290 for each in at)
                assert (mark.get("class") == "front") == (shown in front)


def test_the_front_is_numbered_in_each_panel_and_in_the_key():
    root = ElementTree.fromstring(plot(report_of([(1, 3, 1), (2, 2, 2), (3, 3, 3)])))
    for part in (root, *root.findall(f"{SVG}g")):
        texts = part.findall(f"{SVG}text")
        assert [each.text for each in texts if "number" in each.get("class")] == ["1", "2"]
    assert "Estimates" in "".join(root.itertext())


def test_figures_of_zero_are_drawn():
    root = ElementTree.fromstring(plot(report_of([(0.0, 0.0, 0.0)])))
    assert len(root.findall(f"{SVG}g/{SVG}circle")) == 3


def test_nothing_placed():
    text = plot(Report("s", {Point("c"): Setback(Verdict.UNFIT, "no room")}))
    assert "1 point: 0 placed" in "".join(ElementTree.fromstring(text).itertext())


def test_the_users_text_stays_text():
    point = Point("c", 'f(a < b & "</text><b>\x01")')
    root = ElementTree.fromstring(
        plot(Report("s", {point: Estimate(Figures(1, 1, 1), 1, 0, True)}))
    )
    assert 'c f(a < b & "</text><b>\ufffd")' in [each.text for each in root.iter(f"{SVG}text")]
    tags = {each.tag.removeprefix(SVG) for each in root.iter()}
    assert tags == {"svg", "title", "style", "rect", "text", "circle", "g", "path"}
