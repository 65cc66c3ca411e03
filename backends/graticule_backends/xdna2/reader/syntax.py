"""The operations of a module, in their custom assembly formats, one to a line."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

_VALUE = r"%[\w.$-]+"
_SCALAR = r"(?:i1|i8|i16|i32|i64|index|bf16|f32|f64)"
_PARTS = {
    "VALUES": rf"{_VALUE}(?:, {_VALUE})*",
    "VALUE": _VALUE,
    "TYPES": r"[\w<>, ]*",
    "TYPE": rf"(?:{_SCALAR}|vector<(?:\d+x){{1,2}}{_SCALAR}>)",
    "MEMREF": rf"memref<\d+x{_SCALAR}>",
    "SYMBOLS": r"@\w+(?:, @\w+)*",
    "NUMBERS": r"(?:\d+(?:, \d+)*)?",
    "ATTRIBUTES": r"(?: \{(?P<attributes>(?:[^{}\"]|\"[^\"]*\")*)\})?",
}

_CASTS = "extsi extui trunci extf truncf sitofp uitofp fptosi fptoui bitcast index_cast"
_ARITH = """addi subi muli andi ori xori minsi minui maxsi maxui shli shrsi shrui floordivsi divui
remui addf subf mulf divf negf"""
_MATH = "absi absf floor sqrt exp log sin cos tan asin acos atan2 powf"
_FIFO_USE = r" @(?P<fifo>\w+)\((?P<side>Produce|Consume), (?P<count>\d+)\)"
_CELL = r"VALUE\[VALUE\] : (?P<memref>MEMREF)"
_MATRIX_PRODUCT = (
    " {indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>,"
    ' affine_map<(i, j, k) -> (i, j)>], iterator_types = ["parallel", "parallel", "reduction"],'
    " kind = #vector.kind<add>}"
)

_FORMATS = {
    "module": r" \{",
    "aie.device": r"\((?P<device>\w+)\) \{",
    "aie.tile": r"\((?P<column>\d+), (?P<row>\d+)\)",
    "aie.buffer": r"\(VALUE\)ATTRIBUTES : (?P<memref>MEMREF)(?: = dense<\[(?P<cells>.*)\]>)?",
    "aie.objectfifo": r" @(?P<name>\w+)\((?P<producer>[^{}]+), \{(?P<consumers>[^{}]+)\}, "
    r"(?P<depths>\d+ : i32|\[\d+ : i32(?:, \d+ : i32)*\])\)ATTRIBUTES"
    r" : !aie\.objectfifo<(?P<memref>MEMREF)>",
    "aie.objectfifo.link": r" \[(?P<sources>SYMBOLS)\] -> \[(?P<targets>SYMBOLS)\]"
    r"\(\[(?P<joined>NUMBERS)\] \[(?P<split>NUMBERS)\]\)",
    "aie.core": r"\(VALUE\) \{",
    "aie.end": "",
    "aie.objectfifo.acquire": _FIFO_USE + r" : !aie\.objectfifosubview<(?P<memref>MEMREF)>",
    "aie.objectfifo.release": _FIFO_USE,
    "aie.objectfifo.subview.access": r" VALUE\[0\] : "
    r"!aie\.objectfifosubview<(?P<memref>MEMREF)> -> (?P=memref)",
    "aiex.runtime_sequence": r"\((?P<arguments>(?:VALUE: MEMREF(?:, VALUE: MEMREF)*)?)\) \{",
    "aiex.npu.dma_memcpy_nd": r"\(VALUE\[0, 0, 0, (?P<offset>\d+)\]"
    r"\[(?P<sizes>\d+(?:, \d+){3})\]\[(?P<strides>\d+(?:, \d+){3})\]\)"
    r"ATTRIBUTES : (?P<memref>MEMREF)",
    "aiex.npu.dma_wait": "ATTRIBUTES",
    "func.func": r" private @(?P<name>\w+)\((?P<types>TYPES)\)",
    "func.call": r" @(?P<name>\w+)\(VALUES\) : \((?P<types>TYPES)\) -> \(\)",
    "scf.for": r" VALUE = VALUE to VALUE step VALUE"
    r"(?: iter_args\(VALUE = VALUE(?:, VALUE = VALUE)*\) -> \(TYPES\))?(?: : (?P<type>i32))? \{",
    "scf.while": r" \(VALUE = VALUE(?:, VALUE = VALUE)*\) : \(TYPES\) -> \(TYPES\) \{",
    "scf.condition": r"\(VALUE\) VALUES : TYPES",
    "^bb0": r"\(VALUE: TYPE(?:, VALUE: TYPE)*\):",
    "scf.if": r" VALUE(?: -> \(TYPES\))? \{",
    "scf.yield": r" VALUES : TYPES",
    "memref.load": f" {_CELL}",
    "memref.store": f" VALUE, {_CELL}",
    "vector.load": f" {_CELL}, (?P<type>TYPE)",
    "vector.store": f" VALUE, {_CELL}, (?P<type>TYPE)",
    "vector.broadcast": r" VALUE : TYPE to (?P<type>TYPE)",
    "vector.shape_cast": r" VALUE : TYPE to (?P<type>TYPE)",
    "vector.insert": r" VALUE, VALUE\[(?P<row>\d+)\] : (?P<type>TYPE) into TYPE",
    "vector.extract": r" VALUE\[(?P<row>\d+)\] : (?P<type>TYPE) from TYPE",
    "vector.contract": re.escape(_MATRIX_PRODUCT)
    + r" VALUE, VALUE, VALUE : (?P<type>vector<8x8xi32>), (?P=type) into (?P=type)",
    "vector.reduction": r" <(?P<kind>add|xor|and|or|m(?:in|ax)[su]i)>, VALUE, VALUE"
    r" : TYPE into (?P<type>TYPE)",
    "arith.constant": r" (?:dense<\[?)?(?P<cells>[-\w.+, ]+?)(?:\]?>)?(?: : (?P<type>TYPE))?",
    "arith.cmpi": r" (?P<kind>eq|ne|[su]l[te]), VALUE, VALUE : (?P<type>TYPE)",
    "arith.cmpf": r" (?P<kind>oeq|une|o[lg][te]|uno), VALUE, VALUE : (?P<type>TYPE)",
    "arith.select": r" VALUE, VALUE, VALUE : (?:TYPE, )?(?P<type>TYPE)",
    **{f"arith.{x}": r" VALUE : (?P<source>TYPE) to (?P<type>TYPE)" for x in _CASTS.split()},
    **{f"arith.{x}": r" VALUES : (?P<type>TYPE)" for x in _ARITH.split()},
    **{f"math.{x}": r" VALUES : (?P<type>TYPE)" for x in _MATH.split()},
}
_PATTERNS = {
    name: re.compile(re.sub("|".join(_PARTS), lambda part: _PARTS[part[0]], format_))
    for name, format_ in _FORMATS.items()
}
_OPERATION = re.compile(rf"(?:({_PARTS['VALUES']}) = )?([\^\w.]+)(.*)")
_CLOSING = re.compile(rf"\}}(?P<more> (?:else|do) \{{)?{_PARTS['ATTRIBUTES']}")
_VAST_NUMBER = re.compile(r"\b\d{100}")
_ATTRIBUTE = re.compile(r'(\w+) = (?:"([^"]*)"|@?(\w+))')


class ModuleError(Exception):
    """The text is malformed, or does something that the device would not allow."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(f"line {line}: {message}")


@dataclass(eq=False, slots=True)
class Node:
    name: str
    line: int
    results: list[str] = field(default_factory=list)
    values: list[str] = field(default_factory=list)  # all the others that it names, in order
    fields: Mapping[str, str] = field(default_factory=dict)  # its format's named groups
    attributes: dict[str, str] = field(default_factory=dict)
    regions: list[list["Node"]] = field(default_factory=list)

    def walk(self) -> Iterator["Node"]:
        for region in self.regions:
            for node in region:
                yield node
                yield from node.walk()


def parse(text: str) -> list[Node]:
    top = Node("", 0, regions=[[]])
    open_ = [top]
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line or line.startswith("//"):
            continue
        if _VAST_NUMBER.search(line):
            raise ModuleError(number, "a number here is too long")
        if (closing := _CLOSING.fullmatch(line)) and open_[-1] is not top:
            if closing["more"]:
                open_[-1].regions.append([])
            else:
                open_.pop().attributes = _attributes(closing["attributes"] or "")
            continue
        node = _operation(line, number)
        open_[-1].regions[-1].append(node)
        if line.endswith("{"):
            node.regions.append([])
            open_.append(node)
    if open_[-1] is not top:
        raise ModuleError(open_[-1].line, f"`{open_[-1].name}` is never closed")
    return top.regions[0]


def shape_of(type_: str) -> tuple[str, int]:
    """The element of a memref or a vector, and how many it has, which is 0 for a scalar."""
    *sizes, element = re.split(r"(?<=\d)x", type_.partition("<")[2].removesuffix(">"))
    return (element, math.prod(map(int, sizes))) if sizes else (type_, 0)


def bytes_of(element: str) -> int:
    return 8 if element == "index" else -(-int(element.lstrip("bfi")) // 8)


def _operation(line: str, number: int) -> Node:
    found = _OPERATION.fullmatch(line)
    if not found or found[2] not in _PATTERNS:
        raise ModuleError(number, f"`{found[2] if found else line}` is not a known operation")
    results, name, rest = found.groups("")
    if not (parts := _PATTERNS[name].fullmatch(rest)):
        raise ModuleError(number, f"this is not how `{name}` is written")
    fields, values = parts.groupdict(""), re.findall(_VALUE, rest)
    attributes = _attributes(fields.get("attributes", ""))
    return Node(name, number, re.findall(_VALUE, results), values, fields, attributes)


def _attributes(text: str) -> dict[str, str]:
    return {name: string or word for name, string, word in _ATTRIBUTE.findall(text)}
