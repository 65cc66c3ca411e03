"""Time and energy in the editor."""

import pytest

from graticule_ide.completion import complete
from graticule_ide.hover import hover
from tests.analysis.timing.test_requirements import pair
from tests.ide.fixture import project


@pytest.mark.parametrize(
    ("marker", "line"),
    [
        ("top(", "Bottleneck: each value takes 12 ns in `a`"),
        ("p: int", "Depth for full throughput: 2"),
        ("y: int) on", "Latency: 1.112 us"),
        ("latency <=", "The longest from reading an input"),
    ],
)
def test_hovers(marker, line):
    source = pair("latency <= 1[s]")
    assert line in hover(source.db, source.path, source.text.index(marker)).page.markdown


@pytest.mark.parametrize(
    ("typed", "offered"), [("thr$0", "throughput"), ("latency($0) < 1[s]", "y")]
)
def test_completion(typed, offered):
    found = project(pair(typed).text)
    assert offered in [
        each.label for each in complete(found.workspace, found.file, found.offset).items
    ]
