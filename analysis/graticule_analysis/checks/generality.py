"""Points out a general multivector type on a value that never has most of its blades."""

from collections.abc import Iterator
from dataclasses import replace

from graticule_analysis.checks.wording import Wording
from graticule_analysis.saturation.results import Saturated
from graticule_language import limits
from graticule_language.algebra.clifford import Algebra, Blade, Product
from graticule_language.algebra.counting import table_size
from graticule_language.diagnostics import Code, Diagnostic, Fix, Severity
from graticule_language.hypergraph import Expectation, Rule, Vertex
from graticule_language.prose import counted
from graticule_language.query import Database
from graticule_language.types import Form, Quantity


def needless_generality(db: Database, body: Saturated) -> Iterator[Diagnostic]:
    words = Wording(db, body.graph)
    starts = {edge.sources[0] for _, edge in body.graph.with_rule(Rule.VARIABLE)}
    for vertex, edge in body.graph.with_rule(Rule.EXPECT):
        expectation: Expectation = edge.detail
        declared = expectation.type
        if vertex in starts or not expectation.editable or not isinstance(declared, Quantity):
            continue
        algebra = declared.form.algebra
        blades = _blades_of(body, edge.sources[0])
        is_general = declared.form == Form(algebra, algebra.blades)
        if is_general and expectation.place and blades and len(blades) < len(algebra.blades):
            narrow = replace(declared, form=Form.of(algebra, blades))
            written = words.type(narrow)
            title = f"Narrow it to `{written}`: {saving(narrow.form)}"
            yield Diagnostic(
                Code.GENERAL_TYPE,
                f"{expectation.role} is only ever {written}: as {words.type(declared)} it takes "
                f"{len(algebra.blades)} numbers rather than {len(blades)}"
                f"{_product_costs(algebra, narrow.form.blades)}",
                expectation.place,
                hint="a narrower type also lets the grades of its users be checked",
                fixes=(Fix.replacing(title, expectation.place, written),),
                severity=Severity.HINT,
            )


def _blades_of(body: Saturated, vertex: Vertex) -> set[Blade]:
    """Looks through the checks that a declared type leaves on each branch of an `if`."""
    edge = body.graph.edges[vertex]
    if edge.rule is Rule.EXPECT:
        return _blades_of(body, edge.sources[0])
    if edge.rule is Rule.MERGE:
        return _blades_of(body, edge.sources[1]) | _blades_of(body, edge.sources[2])
    type_ = body.type_of(vertex)
    return set(type_.form.blades) if isinstance(type_, Quantity) else {0}


def saving(narrow: Form) -> str:
    """Against the general multivector of its algebra."""
    stored = f"{counted(len(narrow.blades), 'number')} instead of {len(narrow.algebra.blades):,}"
    if (counts := _multiplications(narrow.algebra, narrow.blades)) is None:
        return stored
    return (
        f"{stored}, and {counted(counts[1], 'multiplication')} a product instead of {counts[0]:,}"
    )


def _product_costs(algebra: Algebra, blades: tuple[Blade, ...]) -> str:
    if (counts := _multiplications(algebra, blades)) is None:
        return ""
    return f", and a product of two takes {counts[0]:,} multiplications rather than {counts[1]:,}"


def _multiplications(algebra: Algebra, blades: tuple[Blade, ...]) -> tuple[int, int] | None:
    """In a product of two general multivectors, and of two with only these blades."""
    if len(blades) ** 2 > limits.BLADE_PAIRS:
        return None
    dense, _ = table_size(algebra, Product.GEOMETRIC)
    return dense, sum(1 for _ in algebra.table(Product.GEOMETRIC, blades, blades))
