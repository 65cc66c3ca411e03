from graticule_analysis.costs import Work
from graticule_backends.cartography.probe import chart_cores
from graticule_backends.cartography.probe.host import allowed_cores, read_cores
from graticule_backends.cartography.probe.stopwatch import Exchange
from graticule_backends.cartography.writing import chip_source


class TwoSockets:
    """Stands in for the timings of cores 0 to 3, in pairs."""

    def __init__(self):
        self.pairs = []

    def operations(self, core):
        return {Work.OP: 1e-9 if core < 2 else 3e-9}

    def exchange(self, sender, receiver):
        self.pairs.append((sender, receiver))
        return Exchange(2e-8, 1e10) if sender // 2 == receiver // 2 else Exchange(9e-8, None)


def test_this_host(graticule, chip_in):
    before = allowed_cores()
    result = graticule("chip probe --seconds 0.005 --name here --format json")
    found = chip_in(result.json["source"])
    assert (found.name, len(found.fabric.nodes)) == ("here", len(before))
    assert allowed_cores() == before
    times = dict(found.fabric.nodes[0].node_class.costs)
    assert set(times) == {f"{work}_time" for work in ("op", "mul", "div", "math", "memory")}
    assert min(times.values()) > 0
    assert any("Energies" in each for each in result.json["findings"]["unknown"])


def test_a_host_of_two_unlike_sockets(tmp_path, chip_in):
    for core in range(4):
        socket = core // 2
        (tmp_path / f"cpu{core}/node{socket}").mkdir(parents=True)
        for index, cache in enumerate(
            [
                (1, "Data", "48K", core),
                (2, "Unified", ("2M", "1024K")[socket], ("0-1", "2-3")[socket]),
            ]
        ):
            folder = tmp_path / f"cpu{core}/cache/index{index}"
            folder.mkdir(parents=True)
            for name, value in zip(
                ("level", "type", "size", "shared_cpu_list"), cache, strict=True
            ):
                (folder / name).write_text(f"{value}\n")
    watch = TwoSockets()
    chart = chart_cores(read_cores(range(4), tmp_path), 2**32, watch)
    fabric = chip_in(chip_source(chart, "host"), is_formatted=False).fabric
    assert watch.pairs == [(0, 1), (2, 3), (0, 2)]
    assert [(x.memory, dict(x.resources)["l2_kib"], x.costs) for x in fabric.node_classes] == [
        (2**30, 2048, (("op_time", 1e-9),)),
        (2**30, 1024, (("op_time", 3e-9),)),
    ]
    nearest = [min(x.latency for x in fabric.links if x[:2] == (0, end)) for end in (1, 2, 3)]
    assert nearest == [2e-8, 9e-8, 9e-8]
    assert any("bandwidth from cpu0 to cpu2" in each for each in chart.findings["unknown"])


def test_a_host_that_tells_nothing(tmp_path, chip_in):
    chart = chart_cores(read_cores([5], tmp_path), None, TwoSockets())
    assert chip_in(chip_source(chart, "host"), is_formatted=False).memory is None
    assert {"Caches.", "The size of memory."} <= set(chart.findings["unknown"])
