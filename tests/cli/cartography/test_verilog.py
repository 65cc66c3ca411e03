import gc

import pytest

TILE = """
module tile #(parameter WORDS = 256, MULTIPLIES = 1) (
    input logic clk, input logic [3:0][31:0] in, output logic [3:0][31:0] out, input [15:0] pins);
  logic [31:0] ram [WORDS];
  logic [31:0] rx_fifo [4];
  always_ff @(posedge clk) begin
    ram[in[0][7:0]] <= in[1];
    rx_fifo[in[0][1:0]] <= in[1];
    for (int i = 1; i < 4; i++) out[i] <= in[i * 1] * 3;
  end
  if (MULTIPLIES) assign out[0] = in[2] * ram[in[3][7:0]];
endmodule
"""
MESH = """
`include "size.svh"
module mesh #(parameter ROWS = 3, WRAPS = 0) (input logic clk, input [ROWS-1:0][15:0] west);
  localparam C = `COLUMNS;
  logic [3:0][31:0] in [ROWS][C], out [ROWS][C];
  for (genvar r = 0; r < ROWS; r++) begin : rows
    for (genvar c = 0; c < C; c++) begin : columns
      tile #(.WORDS(r == 0 ? 1024 : 256), .MULTIPLIES(r == 0)) u (
        .clk, .in(in[r][c]), .out(out[r][c]), .pins(c == 0 ? west[r] : '0));
    end
  end
  always_comb for (int r = 0; r < ROWS; r++) for (int c = 0; c < C; c++) begin
    in[r][c] = '0;
    if (WRAPS || r > 0) in[r][c][0] = out[(r + ROWS - 1) % ROWS][c][1];
    if (WRAPS || r < ROWS - 1) in[r][c][1] = out[(r + 1) % ROWS][c][0];
    if (WRAPS || c > 0) in[r][c][2] = out[r][(c + C - 1) % C][3];
    if (WRAPS || c < C - 1) in[r][c][3] = out[r][(c + 1) % C][2];
  end
endmodule
"""
FILES = {"mesh.sv": MESH, "tile.sv": TILE, "inc/size.svh": "`define COLUMNS `WIDE\n"}
CALL = "mesh.sv tile.sv -I inc -D WIDE=4"
STAGE = """
module stage(input clk, input [15:0] d, output logic [15:0] q, input ready_in, output ready_out);
  always_ff @(posedge clk) q <= (d + 1) ^ (d - 2) ^ (d << 1);
  assign ready_out = ready_in;
endmodule
"""
LOOPED = """module b(input x); endmodule
module a(input [{0}:0] x, output logic [{0}:0] y); b u(x[0]);
  always_comb for (int i = 0; i < 1000; i++) {1} y = x;
endmodule"""


def ways(report, fabric):
    """Which instance can send to which."""
    names = {tuple(each["at"]): each["origin"].partition(".")[2] for each in report["origins"]}
    return {
        (names[fabric.nodes[start].address], names[fabric.nodes[end].address])
        for start, exits in enumerate(fabric.exits)
        for end, _ in exits
    }


def test_a_mesh_with_two_kinds_of_tile(imported):
    report, fabric = imported(f"{CALL} --clock 500MHz", FILES)
    assert "topology = grid(4, 3);" in report["source"]
    assert "boundary = column == 0;" in report["source"]
    top, other = (fabric.nodes[fabric.index[2, row]].node_class for row in (0, 1))
    assert (top.memory, top.operations, top.resources) == (
        4096,
        {"op", "mul"},
        (("multipliers", 1),),
    )
    assert (other.memory, other.operations) == (1024, {"op"})
    assert [link.link_class.bandwidth for link in fabric.links] == [2e9] * 17


def test_parameters_make_it_a_torus(imported):
    report, fabric = imported(f"{CALL} -G WRAPS=1 -G ROWS=5", FILES)
    assert "topology = torus(4, 5);" in report["source"]
    assert len(fabric.links) == 40
    assert any("--clock" in each for each in report["findings"]["unknown"])


def test_an_array_of_instances_on_slices_is_a_one_way_pipeline(imported):
    top = """module top(input clk, input [15:0] x, output [15:0] y);
      wire [47:0] d; wire [2:0] r;
      stage s[3:0] (.clk, .d({d, x}), .q({y, d}), .ready_in({1'b1, r}), .ready_out());
    endmodule"""
    report, fabric = imported("t.sv", {"t.sv": STAGE + top})
    assert ways(report, fabric) == {(f"s[{n}]", f"s[{n + 1}]") for n in range(3)}
    assert fabric.boundary == {0, 3}
    assert "step = (1, 0)" in report["source"]


def test_rows_are_opened_and_handshakes_are_not_links(imported):
    top = """
    module row(input clk, input [15:0] d, output [15:0] q);
      wire [15:0] m; wire r;
      stage a(.clk, .d, .q(m), .ready_in(r), .ready_out());
      stage b(.clk, .d(m), .q, .ready_in(1'b1), .ready_out(r));
    endmodule
    module top(input clk); wire [15:0] u, v; row x(clk, u, v); row y(clk, v, u); endmodule"""
    report, fabric = imported("t.sv", {"t.sv": STAGE + top})
    assert ways(report, fabric) == {("x.a", "x.b"), ("x.b", "y.a"), ("y.a", "y.b"), ("y.b", "x.a")}
    report, fabric = imported("t.sv --tile row", {})
    assert ways(report, fabric) == {("x", "y"), ("y", "x")}


@pytest.mark.parametrize("packing", ["packed", ""])
def test_fields_keep_apart_though_a_monitor_reads_any(imported, packing):
    top = f"""module top(input clk, input pick, output [15:0] seen);
      struct {packing} {{ logic [1:0][15:0] early; logic [15:0] late; }} w;
      stage a(.clk, .d(w.late), .q(w.early[0]));
      stage b(.clk, .d(w.early[0]), .q(w.early[1]));
      stage c(.clk, .d(w.early[1]), .q(w.late));
      assign seen = w.early[pick];
    endmodule"""
    report, fabric = imported("t.sv", {"t.sv": STAGE + top})
    assert ways(report, fabric) == {("a", "b"), ("b", "c"), ("c", "a")}
    assert fabric.boundary == {0, 1}


def test_interfaces_and_a_queue_between_tiles(imported):
    source = """
    interface stream; logic [63:0] data; logic ready;
      modport tx(output data, input ready); modport rx(input data, output ready);
    endinterface
    module fifo(input clk, stream.rx i, stream.tx o);
      logic [63:0] slots [8]; logic [2:0] at;
      always_ff @(posedge clk) slots[at] <= i.data;
      assign o.data = slots[at];
    endmodule
    module core(stream.rx i, stream.tx o); assign o.data = i.data / i.data[7:0]; endmodule
    module top(input clk, stream.rx in); stream s[4]();
      core a(in, s[0]); fifo f(clk, s[0], s[1]); core b(s[1], s[2]); core c(s[2], s[3]);
    endmodule"""
    report, fabric = imported("t.sv --tile core", {"t.sv": source})
    assert ways(report, fabric) == {("a", "b"), ("b", "c")}
    kinds = sorted(
        (link.start, link.link_class.kind, link.link_class.depth) for link in fabric.links
    )
    assert kinds == [(0, "buffered", 8), (1, "rendezvous", 0)]
    assert (fabric.nodes[0].node_class.operations, fabric.boundary) == ({"op", "div"}, {0})


@pytest.mark.parametrize(
    "wiring",
    [
        "assign d = {3{q[0] | q[1] | q[2]}};",
        "logic [1:0] turn; assign d = {3{q[turn]}};",
        "crossbar x(q, d);",
    ],
)
def test_a_bus(imported, wiring):
    top = f"""
    module crossbar(input [47:0] i, output [47:0] o); assign o = i; endmodule
    module top(input clk); wire [2:0][15:0] d, q;
      for (genvar n = 0; n < 3; n++) stage s(.clk, .d(d[n]), .q(q[n]));
      {wiring}
    endmodule"""
    _, fabric = imported("t.sv --top top --clock 1MHz", {"t.sv": STAGE + top})
    assert [(x.link_class.kind, x.link_class.bandwidth) for x in fabric.links] == [("bus", 2e6)] * 3


def test_a_core_joins_its_router_and_a_missing_module_limits_nothing(imported):
    source = """
    module core(input clk, input [7:0] a, output logic [7:0] b); logic [7:0] m [64];
      always @(posedge clk) m[a] <= a * b;
    endmodule
    module router #(N = 0) (input [7:0] l, output [7:0] r, local_);
      if (N) vendor_ram v(l);
    endmodule
    module top(input clk); wire [7:0] w [3], x [2];
      router #(0) r0(w[0], w[1], x[0]); router #(1) r1(w[1], w[2], x[1]);
      for (genvar n = 0; n < 2; n++) core c(clk, x[n], );
    endmodule"""
    report, fabric = imported("t.sv --tile router", {"t.sv": source})
    assert [node.node_class.memory for node in fabric.nodes] == [64, None]
    assert any("vendor_ram" in each for each in report["findings"]["unknown"])


@pytest.mark.parametrize(
    "loop",
    [
        "int i = 0; i < 2; note()",
        "int i = same(0); i < same(2); i++",
        "int i = 0; i < foreign(); i++",
    ],
)
def test_what_calls_a_void_or_foreign_function_is_not_evaluated(imported, loop):
    top = f"""module top(input clk); logic [1:0][15:0] d; wire [15:0] q;
      function void note(); endfunction
      import "DPI-C" function int foreign();
      function int same(int n); note(); return n; endfunction
      stage a(.clk, .d(16'b0), .q); stage b(.clk, .d(d[1]), .q());
      always_comb for ({loop}) d[same(i)] = q;
    endmodule"""
    assert ways(*imported("t.sv", {"t.sv": STAGE + top})) == {("a", "b")}


@pytest.mark.parametrize("function", ["after", "ahead#(1)::of"])
def test_a_plain_or_static_function_of_a_counter_is_evaluated(imported, function):
    top = f"""module top(input clk); logic [2:0][15:0] d, q;
      function automatic int after(int n); return n + 1; endfunction
      class ahead #(N); static function int of(int n); return n + N; endfunction endclass
      stage s[2:0](.clk, .d, .q);
      always_comb for (int i = 0; i < 2; i++) d[{function}(i)] = q[i];
    endmodule"""
    assert ways(*imported("t.sv", {"t.sv": STAGE + top})) == {("s[0]", "s[1]"), ("s[1]", "s[2]")}


def test_nothing_of_slangs_outlives_an_import(imported):
    """A later import could get the same address, on which the bindings abort the process."""
    gc.collect(0)
    gc.disable()
    try:
        imported(CALL, FILES)
        held = gc.get_referents(*gc.get_objects(0))
    finally:
        gc.enable()
    kinds = {type(each) for each in held if not issubclass(type(each), int | type)}
    assert not [
        each
        for each in kinds
        if each.__name__.endswith("Expression") and "slang" in each.__module__
    ]


def test_errors_stop_it_unless_it_is_told_to_go_on(graticule, imported):
    files = {"t.sv": "module top(output x);\n  always_comb x = 0;\nendmodule"}
    result = graticule("chip import t.sv", files)
    assert result.status == 1
    assert "t.sv:2:15" in result.err
    report, _ = imported("t.sv --keep-going", files)
    assert any("t.sv:2" in each for each in report["findings"]["unknown"])


@pytest.mark.parametrize(
    ("arguments", "source", "status", "message"),
    [
        ("", "", 1, "no module"),
        ("", "module a; endmodule".encode("utf-16-le"), 1, "is UTF-16-LE"),
        ("", "/* éé */ module a(;", 1, "t.sv:1:19"),
        ("--keep-going", "module a(;", 1, "expected"),
        ("", '`include "absent.svh"', 1, "`-I`"),
        ("", "module a; endmodule module b; endmodule", 2, "`a` or `b`"),
        ("--top b", "module a; endmodule", 2, "no module `b`"),
        ("--tile b", "module a; endmodule", 2, "no instance"),
        ("-G M=1", "module a #(N = 1); endmodule", 2, "only N"),
        ("--clock 5", "module a; endmodule", 2, "not a frequency"),
        (
            "",
            "module b(input [9000000:0] x); endmodule "
            "module a; wire [9000000:0] w; b u(w); endmodule",
            1,
            "more than",
        ),
        ("", LOOPED.format(1, "for (int j = 0; j < 1000; j++)"), 1, "200,000 turns"),
        ("", LOOPED.format(999_999, ""), 1, "10,000,000 wires"),
    ],
)
def test_refusals(graticule, arguments, source, status, message):
    result = graticule(f"chip import t.sv {arguments}", {"t.sv": source})
    assert result.status == status
    assert message in result.err
