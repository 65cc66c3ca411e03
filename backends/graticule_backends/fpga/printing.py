"""What the printers of Verilog and of CIRCT have in common."""

import re
from collections.abc import Iterator, Sequence

from graticule_backends.c.names import spelt
from graticule_backends.fpga.names import CLOCK, RESET
from graticule_backends.fpga.netlist import Module

HEADING = "// Written by Graticule. The reset is synchronous, and active high."


def timing_ports(module: Module) -> list[str]:
    return [CLOCK] * module.has_clock + [RESET] * module.has_reset


def port_lines(ports: Sequence[tuple[str, str]]) -> Iterator[str]:
    """From the text and the comment of each."""
    for number, (text, comment) in enumerate(ports, 1):
        yield remarked(f"    {text}{',' * (number < len(ports))}", comment)


def remarked(line: str, comment: str) -> str:
    return f"{line}  // {harmless(comment)}" if comment else line


def harmless(comment: str) -> str:
    """One line of ASCII, in which no tool finds a directive."""
    text = "".join(map(spelt, " ".join(comment.split())))
    text = re.sub(r"[^ -~]|[`\\]", "", text).replace("/*", "/ *").replace("*/", "* /")
    directive = r"(?i)(verilator|synopsys|synthesis|pragma|cadence|ambit|translate_o)"
    return re.sub(directive, lambda found: f"{found[0][0]}.{found[0][1:]}", text)
