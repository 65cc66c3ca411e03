"""What the source says of values and of a system's wiring, as builtin attributes."""

import re
from collections.abc import Iterable, Mapping, Sequence

from graticule_analysis.systems.network import Network
from graticule_backends.abi.streams import Stream, streams
from graticule_backends.mlir.text import literal
from graticule_language.display import show_type, show_unit
from graticule_language.formats import nearest_double
from graticule_language.types import Quantity, Type
from graticule_language.units.unit import Unit

VERSION = 1
_UNSAFE_BYTE = re.compile(rb'[^ -~]|["\\]')


def string(text: str) -> str:
    return '"' + _UNSAFE_BYTE.sub(lambda x: b"\\%02X" % x[0][0], text.encode()).decode() + '"'


def array(items: Iterable[object]) -> str:
    return f"[{', '.join(map(str, items))}]"


def dictionary(entries: Mapping[str, object], prefix: str = "") -> str:
    return "{" + ", ".join(f"{prefix}{key} = {value}" for key, value in entries.items()) + "}"


def described(type_: Type) -> dict[str, str]:
    """A real's or a multivector's unit, or else those of each leaf of the type."""
    found, entries = streams(type_), {"type": string(show_type(type_))}
    if len(found) == 1 and not found[0].path:
        return entries | _leaf(found[0])
    return entries | {"leaves": array(dictionary(_position(x) | _leaf(x)) for x in found)}


def module_head(name: str, network: Network | None, kernels: Sequence[str]) -> list[str]:
    """`kernels` has the symbol of each process."""
    entries = [f"grat.version = {VERSION}", f"grat.name = {string(name)}"]
    if network is None:
        return [f"module attributes {{{', '.join(entries)}}} {{"]
    channels = [
        {"name": string(each.name), "type": string(show_type(each.token))}
        | ({"port": string(each.port.value)} if each.port else {"depth": str(each.depth)})
        for each in network.channels
    ]
    nodes = [
        {
            "name": string(process.name),
            "kernel": f"@{symbol}",
            "channels": array(each.channel for each in process.connections),
        }
        for process, symbol in zip(network.processes, kernels, strict=True)
    ]
    for key, rows in (("channels", channels), ("nodes", nodes)):
        listed = ",".join(f"\n    {dictionary(row)}" for row in rows)
        entries.append(f"grat.{key} = [{listed}\n  ]")
    return ["module attributes {", ",\n".join(f"  {entry}" for entry in entries), "} {"]


def _position(stream: Stream) -> dict[str, str]:
    path = string(".".join(map(str, stream.path)))
    axes = {"shape": array(stream.shape), "steps": array(stream.steps)} if stream.shape else {}
    return {"path": path, "first": str(stream.first), **axes}


def _leaf(stream: Stream) -> dict[str, str]:
    leaf = stream.leaf
    if not isinstance(leaf, Quantity):
        return {}
    entries = _unit(leaf.unit)
    if stream.blades:
        entries["signature"] = array(leaf.form.algebra.signature)
        entries["blades"] = array(map(string, stream.blades))
        entries["blade_units"] = array(string(show_unit(unit)) for unit in stream.units)
    return entries


def _unit(unit: Unit) -> dict[str, str]:
    exponents = {string(base): string(str(power)) for base, power in unit.dimension}
    entries = {"unit": string(show_unit(unit)), "dimension": dictionary(exponents)}
    for key, number, usual in (("scale", unit.factor, 1), ("offset", unit.offset, 0)):
        if number != usual:
            entries[key] = literal(nearest_double(number), "f64")
    return entries
