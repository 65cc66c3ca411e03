"""Identifiers that Verilog, SystemVerilog and the simulators all take, close to the user's own."""

import re
from collections import Counter
from collections.abc import Iterable

from graticule_backends.c.names import RESERVED, spelt
from graticule_backends.fpga.netlist import Module

CLOCK, RESET = "clk", "rst"

# Those of IEEE 1800-2017, as tools often read a `.v` file as SystemVerilog; then Icarus's own,
# the built-in classes, and the words of C++ and SystemC that Verilator objects to.
_KEYWORDS = """
accept_on alias always always_comb always_ff always_latch and assert assign assume automatic before
begin bind bins binsof bit break buf bufif0 bufif1 byte case casex casez cell chandle checker class
clocking cmos config const constraint context continue cover covergroup coverpoint cross deassign
default defparam design disable dist do edge else end endcase endchecker endclass endclocking
endconfig endfunction endgenerate endgroup endinterface endmodule endpackage endprimitive endprogram
endproperty endsequence endspecify endtable endtask enum event eventually expect export extends
extern final first_match for force foreach forever fork forkjoin function generate genvar global
highz0 highz1 if iff ifnone ignore_bins illegal_bins implements implies import incdir include
initial inout input inside instance int integer interconnect interface intersect join join_any
join_none large let liblist library local localparam logic longint macromodule matches medium
modport module nand negedge nettype new nexttime nmos nor noshowcancelled not notif0 notif1 null or
output package packed parameter pmos posedge primitive priority program property protected pull0
pull1 pulldown pullup pulsestyle_ondetect pulsestyle_onevent pure rand randc randcase randsequence
rcmos real realtime ref reg reject_on release repeat restrict return rnmos rpmos rtran rtranif0
rtranif1 s_always s_eventually s_nexttime s_until s_until_with scalared sequence shortint shortreal
showcancelled signed small soft solve specify specparam static string strong strong0 strong1 struct
super supply0 supply1 sync_accept_on sync_reject_on table tagged task this throughout time
timeprecision timeunit tran tranif0 tranif1 tri tri0 tri1 triand trior trireg type typedef union
unique unique0 unsigned until until_with untyped use uwire var vectored virtual void wait wait_order
wand weak weak0 weak1 while wildcard wire with within wor xnor xor
bool wone wreal mailbox process randomize semaphore std
abort cdecl complex const_iterator deque far huge interrupt iterator list map near override pascal
queue reference sensitive sensitive_neg sensitive_pos set stack synchronized type_info vector
atomic_cancel atomic_commit atomic_noexcept bit_vector sc_clock sc_in sc_inout sc_out sc_signal
transaction_safe transaction_safe_dynamic uint16_t uint32_t uint8_t
"""
_RESERVED = frozenset((*_KEYWORDS.split(), *RESERVED, CLOCK, RESET))


class Names:
    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = set(taken)
        self._counts = Counter[str]()

    def fresh(self, wish: str) -> str:
        """A keyword gains an underscore, and a name that is taken gains a number."""
        stem = "_".join(re.findall("[A-Za-z0-9]+", "".join(map(spelt, wish))))[:100]
        stem = stem if stem[:1].isalpha() else f"n{stem}"
        name = f"{stem}_" if stem in _RESERVED else stem
        while name in self._taken:
            self._counts[stem] += 1
            name = f"{stem}_{self._counts[stem] + 1}"
        self._taken.add(name)
        return name


def port_names(module: Module) -> dict[str, str]:
    """What each input and output is printed as."""
    names = Names()
    wishes = (*(each.name for each in module.inputs), *module.outputs)
    return {wish: names.fresh(wish) for wish in wishes}


def module_names(top: Module) -> dict[Module, str]:
    """All begin with the top's name, so that several designs can be in one project."""
    names = Names(port_names(top).values())  # Verilator refuses a port named as the top is
    own = names.fresh(top.name)
    names.fresh(bench_name(own))
    inner = {each: names.fresh(f"{own}_{each.name}") for each in top.hierarchy[:-1]}
    return {**inner, top: own}


def bench_name(top: str) -> str:
    return f"{top.removesuffix('_')}_tb"
