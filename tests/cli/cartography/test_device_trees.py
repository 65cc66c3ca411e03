import sys
from pathlib import Path

import pytest

SOC = """\
#include <clocks.h>
#define CORE(n, model) cpu##n: cpu@n { \\
    device_type = "cpu"; compatible = model; reg = <n>; \\
    #cooling-cells = <2>; cpu-idle-states = <&deep &nap>; }
/ {
    #address-cells = <2>;
    #size-cells = <CELLS>;
    cpus {
        #address-cells = <1>;
        #size-cells = <0>;
        cpu-map {
            cluster0 { core0 { cpu = <&cpu0>; }; core1 { cpu = <&cpu2>; }; };
            cluster1 { core0 { thread0 { cpu = <&cpu1>; }; }; };
        };
        CORE(0, "acme,small");
        CORE(1, "acme,big");
        CORE(2, "acme,small");
        l2: cache { cache-level = <2>; cache-size = <0x80000>; };
        idle-states {
            deep: deep { min-residency-us = <5000>; exit-latency-us = <900>; };
            nap: nap { min-residency-us = <80>; exit-latency-us = <20>; };
        };
    };
    table: opp-table {
        opp-shared;
        fast { opp-hz = /bits/ 64 <(2 * GHZ)>; opp-microvolt = <900000 850000 950000>; };
        slow { opp-hz = /bits/ 64 <GHZ>; opp-microvolt = <700000>; };
        boost { opp-hz = /bits/ 64 <3000000000>; turbo-mode; };
    };
    memory@0 { device_type = "memory"; reg = <0 0 1 0>, <2 0 0 0x80000000>; };
};
"""
BOARD = """\
/dts-v1/;
#include "soc.dtsi"
/include/ "name.dtsi"
#define SMALL capacity-dmips-mhz = <512>; next-level-cache = <&l2>; \\
    operating-points = <500000 800000>
&cpu0 { SMALL; };
&cpu2 { SMALL; };
&cpu1 {
    capacity-dmips-mhz = <1024>; operating-points-v2 = <&table>;
    dynamic-power-coefficient = <400>; d-cache-size = <65536>;
};
#ifdef STATUS
&cpu2 { status = STATUS; };
#endif
"""
FILES = {
    "board.dts": BOARD,
    "soc.dtsi": SOC,
    "name.dtsi": '/ { model = "Two\\nlines"; };',
    "inc/clocks.h": "#pragma once\n#define GHZ 1000000000\n#define CELLS 2\n",
}


def tree(cpus, rest=""):
    return {"t.dts": f"/dts-v1/;\n/ {{\n cpus {{ {cpus} }};\n {rest} }};\n"}


@pytest.mark.parametrize(
    "saved",
    [
        str,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r").encode("utf-16-le"),
    ],
)
def test_clusters_clocks_sleep_and_memory(imported, saved):
    files = {name: saved(text) for name, text in FILES.items()}
    report, fabric = imported("board.dts -I inc", files)
    origins = {each["origin"]: each["at"] for each in report["origins"]}
    assert origins == {"/cpus/cpu@0": [0, 0], "/cpus/cpu@2": [1, 0], "/cpus/cpu@1": [0, 1]}
    small, big = fabric.node_classes
    sleep = {"sleep_after": 80e-6, "wake_time": 20e-6}
    # 400 µW/MHz/V² at 0.9 V is 324 µW/MHz.
    assert dict(big.costs) == pytest.approx(
        {"op_time": 0.5e-9, "op_energy": 324e-12, **sleep}, abs=0
    )
    assert dict(small.costs) == pytest.approx({"op_time": 2 / 500e6, **sleep}, abs=0)
    assert (big.name, big.voltage, big.domain, big.memory) == ("big", 0.9, "table", 2 * 2**30)
    assert (big.resources, small.resources) == ((("l1d_kib", 64),), (("l2_kib", 512),))
    assert sorted(link.link_class.name for link in fabric.links) == ["l2", *["memory"] * 3]
    assert "The energy of small's operations." in report["findings"]["unknown"]


@pytest.mark.parametrize(
    ("status", "more", "living"),
    [("fail", "", 2), ("disabled", "", 2), ("disabled", 'enable-method = "psci";', 3)],
)
def test_a_disabled_core_lives_only_if_it_can_be_started(imported, status, more, living):
    files = {**FILES, "more.overlay": f"&cpu2 {{ {more} }};"}
    _, fabric = imported(f'board.dts more.overlay -I inc -D STATUS="{status}"', files)
    assert (len(fabric.nodes), len(fabric.dead)) == (living, 3 - living)


def test_numa_distances_scale_the_links(imported):
    cpus = "".join(f"cpu@{n} {{ numa-node-id = <{n // 2}>; }};" for n in range(6))
    banks = "".join(
        f"memory@{n} {{ reg = <0 {n} {(n + 1) << 20}>; numa-node-id = <{n}>; }};" for n in range(3)
    )
    distances = (
        'map { compatible = "numa-distance-map-v1"; distance-matrix = <0 1 15 1 2 15 0 2 30>; };'
    )
    report, fabric = imported("t.dts", tree(cpus, banks + distances))
    stated = [link for link in fabric.links if link.latency and link.start == 0]
    nearest = [min(x.latency for x in stated if x.end == end) for end in (1, 2, 4)]
    assert nearest == pytest.approx([100e-9, 150e-9, 300e-9])
    assert [node.node_class.memory >> 19 for node in fabric.nodes] == [1, 1, 2, 2, 3, 3]
    assert any("local_memory_latency" in each for each in report["findings"]["assumed"])


def test_a_microcontroller(imported):
    sram = """soc { #address-cells = <1>; #size-cells = <1>;
        a { compatible = "mmio-sram"; reg = <0 0x8000>; };
        b { compatible = "mmio-sram"; reg = <0 0x8000>; status = "disabled"; }; };"""
    _, fabric = imported("t.dts", tree("cpu@0 { clock-frequency = <64000000>; };", sram))
    ((_, _, core),) = fabric.nodes
    assert (core.memory, dict(core.costs)) == (
        32768,
        {"op_time": pytest.approx(1 / 64e6, rel=1e-3)},
    )


def test_zephyr_chooses_the_memory(imported):
    banks = "chosen { zephyr,sram = &b; }; memory { reg = <0 0 64>; }; b: b { reg = <0 1 512>; };"
    _, fabric = imported("t.dts", tree("cpu@0 {};", banks))
    assert fabric.nodes[0].node_class.memory == 512


@pytest.mark.parametrize(
    ("arguments", "files", "place", "message"),
    [
        ("board.dts", FILES, ("soc.dtsi", 1), "cannot find `clocks.h`"),
        ("board.dts -I inc", {**FILES, "inc/clocks.h": ""}, ("soc.dtsi", 7), "expected number"),
        ("t.dts", {"t.dts": '\n#include "t.dts"'}, ("t.dts", 2), "includes itself"),
        ("t.dts", {"t.dts": "\n\n#error no board"}, ("t.dts", 3), "no board"),
        ("t.dts", {"t.dts": "\n#ifdef\n#endif"}, ("t.dts", 2), "`#ifdef` is incomplete"),
        ("t.dts", {"t.dts": f"#define D(x) x x\n{'D(' * 40}1{')' * 40}"}, ("t.dts", 2), "a macro"),
        ("t.dts", {"t.dts": ""}, ("t.dts", 1), "/dts-v1/"),
        ("t.dts", {"t.dts": bytes(range(256))}, ("t.dts", 1), ""),
        ("t.dts", tree(""), ("t.dts", 1), "no enabled processor"),
        ("t.dts", tree("cpu@0 { next-level-cache = <7>; };"), ("t.dts", 1), "refers to no node"),
        ("t.dts", tree('cpu@0 { numa-node-id = "a"; };'), ("t.dts", 1), "32-bit numbers"),
        ("t.dts", tree("", "a = <(1 << -1)>;"), ("t.dts", 4), "negative shift"),
        ("t.dts", tree("", "a = <(1 % 0)>;"), ("t.dts", 4), "division by zero"),
        ("t.dts", tree("", 'a = /incbin/("-");'), ("t.dts", 4), "could not be found"),
        ("t.dts", tree("", 'a = /incbin/("t.dts", (-1), 1);'), ("t.dts", 4), "negative"),
        ("t.dts", {**tree('/include/ "a/i"'), "a/i": '\n/include/ "i"'}, ("a/i", 2), "itself"),
        ("t.dts", {"t.dts": "#if !(1 << 30000000000)\n#error none\n#endif"}, ("t.dts", 2), "none"),
        (
            "t.dts",
            tree("cpu@0 {};", "#size-cells = <3>; memory { reg = <0 0 1 0 0>; };"),
            ("t.dts", 1),
            "more than 64 bits",
        ),
    ],
)
def test_a_bad_tree_is_refused_in_place(graticule, arguments, files, place, message):
    result = graticule(f"chip import {arguments} --format json", files)
    (found,) = result.json["diagnostics"]
    assert (result.status, found["file"], found["line"]) == (1, *place)
    assert message in found["message"]


def doubling(directive):
    files = {f"{n}.dtsi": f'{directive} "{n + 1}.dtsi"\n' * 2 for n in range(30)}
    return {"t.dts": f'/dts-v1/;\n{directive} "0.dtsi"', **files, "30.dtsi": ""}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (tree("", "a = <(1 << 30000000000)>;"), "1,024 bits"),
        (tree("", f"a = <({'0xffffffff * ' * 40}0)>;"), "1,024 bits"),
        (tree("", f"a = <0x{'f' * 5000}>;"), "1,024 bits"),
        ({**tree("", 'a = /incbin/("b");' * 17), "b": bytes(10**6)}, "16,000,000 bytes"),
        ({"t.dts": f"#define P(x) x##x\n#define D(x) P(x)\n{'D(' * 40}a{')' * 40}"}, "macro"),
        (doubling("#include"), "1,000 files"),
        (doubling("/include/"), "1,000 files"),
    ],
)
def test_a_small_tree_cannot_ask_for_much(graticule, files, message):
    (found,) = graticule("chip import t.dts --format json", files).json["diagnostics"]
    assert found["code"] == "limit-exceeded"
    assert message in found["message"]


def test_expressions_are_those_of_c(imported):
    sram = "memory { reg = <0 0 (3 * 7 % 4 << 80 >> 2 * 35 - 1 / 1)>; };"
    _, fabric = imported("t.dts", tree("cpu@0 {};", sram))
    assert fabric.nodes[0].node_class.memory == 2048


def test_only_an_unedited_chip_is_replaced(graticule):
    command = "chip import t.dts -o t.grat"
    assert graticule(command, tree("cpu@0 {};")).status == 0
    assert graticule(command, tree("cpu@0 {}; cpu@1 {};")).out.startswith("wrote `t`, of 2 nodes")
    edited = Path("t.grat").read_text() + "// mine\n"
    result = graticule(command, {"t.grat": edited})
    assert (result.status, Path("t.grat").read_text()) == (2, edited)
    assert graticule(f"{command} --force").status == 0
    assert "mine" not in Path("t.grat").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("t.dtb", "dtc -I dtb"),
        ("t.dts a.sv", "not both"),
        ("absent.dts", "cannot read"),
        ("t.dts --top a", "is for SystemVerilog"),
        ("t.dts -I absent", "takes a folder"),
        ("t.dts -o t.dts", "ends in .grat"),
        ("t.dts --name a-b", "`a_b`"),
    ],
)
def test_wrong_calls(graticule, arguments, message):
    result = graticule(f"chip import {arguments}", tree("cpu@0 {};"))
    assert result.status == 2
    assert message in result.err


@pytest.mark.parametrize(("file", "package"), [("t.dts", "pcpp"), ("t.sv", "pyslang")])
def test_a_missing_extra_is_named(graticule, monkeypatch, file, package):
    for name in [name for name in sys.modules if ".device_tree" in name or ".verilog" in name]:
        if name.startswith("graticule_backends.cartography."):
            monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, package, None)
    result = graticule(f"chip import {file}", {file: ""})
    assert result.status == 2
    assert "pip install" in result.err
    assert package in result.err
