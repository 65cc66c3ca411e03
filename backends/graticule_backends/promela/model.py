"""Writes the model of a whole system."""

from collections import Counter
from collections.abc import Callable, Iterator
from importlib.resources import files

from graticule_analysis.ir.model import Function
from graticule_backends.backend import System
from graticule_backends.c.names import Names
from graticule_backends.c.text import comment
from graticule_backends.promela.expressions import definitions
from graticule_backends.promela.kernels import LONGEST_NAME, ProcessType, process_type
from graticule_backends.promela.wiring import links_of
from graticule_language.places import Place
from graticule_language.prose import listed

_SEARCH_DEPTH = 1_000_000
_LINES_LISTED = 12


class Model:
    def __init__(self, system: System, line_of: Callable[[Place], int]) -> None:
        self._network = network = system.network
        self._links, self._ports = links_of(network)
        names = Names()

        def claim(role: str, *words: str) -> str:
            return names.claim(role, *(word[-LONGEST_NAME:] for word in words))

        self._node_names = [claim("node", process.name) for process in network.processes]
        readers = Counter(link.first for link in self._links)
        self._link_names = [
            claim("link", link.channel.name)
            if readers[link.first] == 1
            else claim("link", link.channel.name, "to", network.processes[link.reader].name)
            for link in self._links
        ]
        self._types: dict[tuple[Function, frozenset[int]], ProcessType] = {}
        self._instances: list[ProcessType] = []
        for function, ports in zip(system.code, self._ports, strict=True):
            if (key := (function, frozenset(ports))) not in self._types:
                self._types[key] = process_type(claim("kernel", function.name), *key, line_of)
            self._instances.append(self._types[key])

    @property
    def is_exact(self) -> bool:
        return not any(each.guesses or each.ignores_wrapping for each in self._types.values())

    def text(self, file: str) -> str:
        kernels = "\n\n".join(each.text for each in self._types.values())
        parts = (
            comment(self._introduction(file)),
            self._settings(),
            self._numbers(),
            self._descriptions(),
            [files(__package__).joinpath("channels.pml").read_text(encoding="utf-8").rstrip()],
            definitions(kernels),
            [kernels],
            self._start(),
        )
        return "\n\n".join(filter(None, map("\n".join, parts))) + "\n"

    def _introduction(self, file: str) -> Iterator[str]:
        yield f"A model of how `{self._network.name}` communicates, written by Graticule for Spin."
        yield ""
        yield f"    spin -a {file} && gcc -o pan pan.c && ./pan"
        yield ""
        yield (
            '"errors: 0" means that it cannot deadlock, unless pan also says that its search depth '
            "was too small or that it ran out of memory; `./pan -m20000000` goes deeper. An "
            "invalid end state is a deadlock, and `./pan -S` then lists the blocked operations."
        )
        yield ""
        if self.is_exact:
            yield "The model is exact."
        for each in self._types.values():
            if each.guesses:
                lines = list(map(str, each.guesses))
                if len(lines) > _LINES_LISTED:
                    lines[_LINES_LISTED:] = ["more"]
                yield (
                    f"{each.name} over-approximates: it tries every outcome that depends on "
                    f"received data or on reals (line {listed(lines)}). A deadlock in the model "
                    "may be one that no input causes."
                )
            if each.ignores_wrapping:
                yield (
                    f"{each.name} keeps only as much of a counter as its conditions can tell "
                    "apart, which leaves out what would happen if it grew until it wrapped."
                )

    def _settings(self) -> Iterator[str]:
        size = 64 + 8 * (len(self._links) + len(self._instances))
        size += sum(each.size for each in self._instances)
        yield "/* Larger defaults for pan. Its flags still override them. */"
        yield "c_decl {"
        yield "\\#ifndef VECTORSZ"
        yield f"\\#define VECTORSZ {1 << size.bit_length()}"
        yield "\\#endif"
        yield "extern long maxdepth;"
        yield "__attribute__((constructor))"
        yield f"static void go_deeper(void) {{ maxdepth = {_SEARCH_DEPTH}; }}"
        yield "}"

    def _numbers(self) -> Iterator[str]:
        yield f"#define NODES {len(self._instances)}"
        yield f"#define LINKS {len(self._links)}"
        yield f"#define LINK {_type_for(len(self._links))}"
        deepest = max((link.channel.depth for link in self._links), default=0)
        yield f"#define COUNT {_type_for(deepest)}"
        yield ""
        for number, name in enumerate(self._node_names, start=1):
            yield f"#define {name} {number}"
        for number, name in enumerate(self._link_names):
            yield f"#define {name} {number}"

    def _descriptions(self) -> Iterator[str]:
        """A macro, since Spin limits the length of an `inline`."""
        yield "#define describe(link) if \\"
        for name, link in zip(self._link_names, self._links, strict=True):
            writer, reader = (self._network.processes[at].name for at in (link.writer, link.reader))
            words = (each[-LONGEST_NAME:] for each in (link.channel.name, writer, reader))
            text = "{}, from {} to {}".format(*words)
            yield f'    :: link == {name} -> printf("{text}\\n") \\'
        yield "    :: else fi"

    def _start(self) -> Iterator[str]:
        yield "init {"
        yield "    mtype verdict = RUNNING;"
        yield "    byte latest, cursor, node, pending;"
        yield "    int at;"
        yield "    /* The link, the first of its channel, the writer, the reader and the depth. */"
        for name, link in zip(self._link_names, self._links, strict=True):
            ends = f"{self._node_names[link.writer]}, {self._node_names[link.reader]}"
            first = self._link_names[link.first]
            yield f"    connect({name}, {first}, {ends}, {link.channel.depth});"
        for name, kind, links in zip(self._node_names, self._instances, self._ports, strict=True):
            arguments = ", ".join(self._link_names[links[port]] for port in kind.ports)
            yield f"    run {kind.name}({arguments});  /* {name} */"
        yield "    schedule()"
        yield "}"


def _type_for(largest: int) -> str:
    return "byte" if largest < 1 << 8 else "short" if largest < 1 << 15 else "int"
