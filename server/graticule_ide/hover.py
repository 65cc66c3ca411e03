"""What an editor shows for the name, operator or expression under the cursor."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from graticule_analysis.code import edge_code
from graticule_analysis.ir.cost import cost
from graticule_analysis.ir.geometric import dense_cost
from graticule_analysis.ir.model import Op
from graticule_analysis.saturation.instances import saturated
from graticule_analysis.saturation.results import Instance, Saturated
from graticule_ide import details, markdown
from graticule_ide.inspection import describe
from graticule_ide.signatures import Reader, signature
from graticule_language.display import describe_unit
from graticule_language.elaborate.declarations import elaborate
from graticule_language.elaborate.results import Mention
from graticule_language.hypergraph import Edge, Rule, Vertex
from graticule_language.modules import keyword, overlapping
from graticule_language.names import namespace_of
from graticule_language.places import Declaration, Span
from graticule_language.query import Database
from graticule_language.types import NOTHING, Quantity, Type, is_known
from graticule_language.units.unit import Unit

# Bookkeeping that shares its span with what the user wrote.
_UNSEEN = (Rule.EXPECT, Rule.CARRY, Rule.EXIT, Rule.ITEM, Rule.EQUATION, Rule.UNWRAP)
_INTRODUCERS = {Rule.LET: "let ", Rule.VARIABLE: "var "}


@dataclass(frozen=True, slots=True)
class Hover:
    markdown: str
    start: int
    end: int


def hover(db: Database, path: str, offset: int) -> Hover | None:
    for declaration, base in reversed(overlapping(db, path, offset, offset)):
        if found := _in_declaration(Reader(db, path), declaration, offset - base):
            text, span = found
            return Hover(text, base + span.start, base + span.end)
    return None


def _in_declaration(
    reader: Reader, declaration: Declaration, offset: int
) -> tuple[str, Span] | None:
    source = elaborate(reader.db, declaration)
    body = saturated(reader.db, Instance(declaration))
    subjects: list[tuple[Span, Mention | Vertex]] = [
        (edge.span, vertex)
        for vertex, edge in body.graph.edges.items()
        if edge.rule not in _UNSEEN and (body.raw_types[vertex] != NOTHING or _node(body, vertex))
    ]
    subjects += [(mention.span, mention) for mention in source.mentions]
    if namespace_of(keyword(reader.db, declaration)):
        subjects.append((source.name, Mention(source.name, declaration)))
    # The smallest wins and, of two with one span, the later: a mention, or an `if`'s own value.
    under = [each for each in reversed(subjects) if each[0].start <= offset < each[0].end]
    if not under:
        return None
    span, subject = min(under, key=lambda each: each[0].end - each[0].start)
    text = (
        _mention(reader, subject)
        if isinstance(subject, Mention)
        else _vertex(reader, body, subject)
    )
    return (text, span) if text else None


def _mention(reader: Reader, mention: Mention) -> str:
    subject = mention.subject
    if isinstance(subject, Unit):
        size = reader.in_si(subject)
        if subject.offset:
            size += f" a degree, from a zero at {float(subject.offset):.6g}[K]"
        words = describe_unit(subject, reader.name)
        return _page(
            f"[{reader.unit(subject)}]", [f"Measures {words}", f"In SI base units: {size}"]
        )
    found = describe(reader, subject)
    return _page(found.signature, found.lines, found.documentation)


def _vertex(reader: Reader, body: Saturated, vertex: Vertex) -> str | None:
    if node := _node(body, vertex):
        return _page(
            f"node {node.detail.name}\n{signature(reader, node.detail.callee.declaration)}", ()
        )
    edge, type_ = body.graph.edges[vertex], body.type_of(vertex)
    if not is_known(type_):
        return None
    name = _name(body, edge)
    heading = reader.binding(name, type_) if name else reader.type(type_)
    if edge.rule is Rule.CHANNEL:
        heading += f" depth {edge.detail.depth}" + " broadcast" * edge.detail.broadcast
    known = body.solved(body.with_facts.get(vertex, type_))
    lines = [*details.of_type(reader, known), *_sparsity(reader.db, body, vertex, type_)]
    return _page(_INTRODUCERS.get(edge.rule, "") + heading, lines)


def _sparsity(db: Database, body: Saturated, vertex: Vertex, type_: Type) -> Iterator[str]:
    edge = body.graph.edges[vertex]
    if edge.rule not in (Rule.PRODUCT, Rule.SANDWICH) or not isinstance(type_, Quantity):
        return
    code = edge_code(db, body.graph.declaration, vertex) if type_.form.algebra.size else None
    if code is None:
        return
    is_sandwich = body.is_sandwich(vertex)
    op = Op.SANDWICH if is_sandwich else Op.PRODUCT
    mul, add = dense_cost(type_.form.algebra, op, edge.detail.product, len(body.operands(vertex)))
    count = cost(code)
    name = "Sandwich product" if is_sandwich else edge.detail.product.value.capitalize()
    saving = f" ({1 - (count.mul + count.add) / (mul + add):.0%} fewer)" if mul else ""
    dense = f"{mul:,} and {add:,} for the dense product"
    yield f"{name}: {details.of_cost(count)}, against {dense}{saving}"


def _node(body: Saturated, vertex: Vertex) -> Edge | None:
    edge = body.graph.edges[body.graph.source_of(vertex)]
    return edge if edge.rule is Rule.NODE else None


def _name(body: Saturated, edge: Edge) -> str | None:
    match edge.rule:
        case Rule.READ:
            return str(edge.detail)
        case Rule.UPDATE:
            return str(body.graph.edges[edge.detail.variable].detail.name)
        case Rule.PARAMETER | Rule.LET | Rule.VARIABLE | Rule.COUNTER | Rule.CHANNEL:
            return str(edge.detail.name)
    return None


def _page(heading: str, lines: Iterable[str], documentation: str = "") -> str:
    facts = "  \n".join(map(markdown.plain, lines))
    return "\n\n".join(
        filter(None, (markdown.code_block(heading), facts, markdown.plain(documentation)))
    )
