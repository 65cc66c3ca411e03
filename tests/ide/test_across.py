"""The editor's support for a node's `on`, for `link` and for a chip's `attachment`."""

import pytest

from graticule_ide.hover import hover
from graticule_ide.navigation.rename import rename
from graticule_ide.runnables import runnables
from tests.ide.fixture import project
from tests.ide.test_completion import labels

TEXT = """
chip dsp { topology = grid(1, 1); formats = [bfloat16]; attachment = uart(1[kB/s], 1[ms]); }
kernel pass(in x: real[m], out y: real[m]) { loop { send(y, recv(x)); } }
system s(in x: real[m] in 1..=2, out y: real[m]) {
    chan mid: real[m];
    node a = pass(x, mid);
    node b = pass(mid, y) on dsp;
    link cpu, dsp = spi(bandwidth = 1[MB/s], latency = 2[us]);
}
"""


def shown(before):
    found = project(TEXT.replace(before, f"{before}$0"))
    return hover(found.db, found.file, found.offset).page.markdown


@pytest.mark.parametrize(
    ("before", "wanted"),
    [
        ("chan m", "Crossing: `mid`, from `cpu` to `dsp`"),
        ("chan m", "Interconnect: `spi` (1 MB/s, 2 us)"),
        ("chan m", "8 B, 10 us"),
        ("chan m", "`float64` to `bfloat16`"),
        ("chan m", "Worst loss: 0.004 m"),
        ("mid);\n    node ", "`b` on `dsp`"),
        ("on d", "chip dsp"),
        ("spi(band", "in each direction"),
        ("= sp", "between two chips"),
        ("attach", "linked to the host"),
    ],
)
def test_hover(before, wanted):
    assert wanted in shown(before)


@pytest.mark.parametrize(
    ("clause", "wanted"),
    [
        ("node c = pass(x, y) $0;", {"on"}),
        ("node c = pass(x, y) on $0;", {"dsp", "artix7"}),
        ("node c = pass(x, y) on $0", {"dsp", "artix7"}),
        ("$0", {"link"}),
        ("link $0", {"dsp", "cpu"}),
        ("link cpu, $0 = spi();", {"dsp"}),
        ("link cpu, dsp = $0;", {"pcie", "spi"}),
        ("link cpu, dsp = spi(1[B/s], $0);", {"latency", "energy"}),
    ],
)
def test_completion(clause, wanted):
    text = f"{TEXT}system t(in x: real[m], out y: real[m]) {{\n    {clause}\n}}"
    assert wanted <= {each.split()[0] for each in labels(text)}


def test_renaming_a_chip_reaches_nodes_and_links():
    found = project(TEXT.replace("chip d", "chip d$0"))
    found.apply(rename(found.workspace, found.file, found.offset, "tile").edits)
    assert found.text() == TEXT.lstrip().replace("dsp", "tile")


def test_there_is_a_build_for_each_chip():
    found = project(TEXT)
    (system,) = runnables(found.db, found.file)
    assert (system.chips, system.is_spread) == (("cpu", "dsp"), True)
