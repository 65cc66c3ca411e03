"""Edges that compute a number or a multivector. Operands are brought to one scale here."""

from dataclasses import replace
from fractions import Fraction
from functools import reduce

from graticule_analysis.ir.model import Op, Value, type_of
from graticule_analysis.lowering.emitter import Emitter
from graticule_analysis.saturation.formats import SHIFTS
from graticule_language.algebra.clifford import REALS, Product
from graticule_language.formats import (
    INT32,
    WIDEST,
    Fixed,
    Format,
    Integer,
    RealFormat,
    literal_double,
)
from graticule_language.hypergraph import EXACT, Edge, Rule, Vertex
from graticule_language.types import (
    BOOL,
    INT,
    REAL,
    REAL_FORM,
    Array,
    Bool,
    Form,
    Int,
    Quantity,
    Type,
    has_format,
)
from graticule_language.units.built_in import step_of
from graticule_language.units.unit import ONE, Unit

_NAMED = {
    "sin": Op.SIN, "cos": Op.COS, "tan": Op.TAN, "asin": Op.ASIN, "acos": Op.ACOS,
    "div": Op.FLOOR_DIV, "%": Op.MOD, "band": Op.BIT_AND, "bor": Op.BIT_OR, "bxor": Op.BIT_XOR,
    "shl": Op.SHIFT_LEFT, "shr": Op.SHIFT_RIGHT, "ushr": Op.SHIFT_RIGHT_UNSIGNED,
    "==": Op.EQUAL, "!=": Op.NOT_EQUAL, "<": Op.LESS, "<=": Op.LESS_EQUAL,
    ">": Op.LESS, ">=": Op.LESS_EQUAL,
}  # fmt: skip
# The result's unit follows from the operand's own, so nothing is converted.
_IN_OWN_SCALE = {
    Rule.NEGATE: Op.NEG, Rule.ABS: Op.ABS, Rule.SQRT: Op.SQRT, Rule.REVERSE: Op.REVERSE,
    Rule.DUAL: Op.DUAL, Rule.UNDUAL: Op.UNDUAL, Rule.NORM: Op.NORM, Rule.INVERSE: Op.INVERSE,
    Rule.NORMALIZE: Op.NORMALIZE, Rule.DIVIDE: Op.DIV,
}  # fmt: skip
_IN_ONE_SCALE = {Rule.ADD: Op.ADD, Rule.SUBTRACT: Op.SUB, Rule.MIN: Op.MIN, Rule.MAX: Op.MAX}


def lower(code: Emitter, edge: Edge, result: Type) -> Value:
    rule, sources = edge.rule, edge.sources
    match rule:
        case Rule.NUMBER:
            value: Fraction = edge.detail.value
            if isinstance(result, Int):
                return code.constant(result, (result.format or INT32).round(value))
            return code.constant(result, literal_double(value))
        case Rule.BOOLEAN:
            return code.constant(BOOL, edge.detail)
        case Rule.BLADE:
            return code.constant(result, float(edge.detail.sign))
        case Rule.NOT:
            return code.emit(Op.NOT, BOOL, code.values[sources[0]])
        case Rule.COMPARE:
            operands = _aligned(code, sources, code.body.compared.get(code.vertex))
            ordered = reversed(operands) if edge.detail in (">", ">=") else operands
            return code.emit(_NAMED[edge.detail], BOOL, *ordered)
        case Rule.INTEGER:
            left = _whole(code, sources[0], result)
            if edge.detail in SHIFTS and has_format(code.type(sources[1])):
                right = code.convert(code.index(sources[1]), result)
            else:
                right = _whole(code, sources[1], result)
            return code.emit(_NAMED[edge.detail], result, left, right)
        case Rule.FLOOR:
            return code.floor(sources[0], INT)
        case Rule.SUM | Rule.DOT if isinstance(code.type(sources[0]), Array):
            return _reduction(code, edge, result)
    if isinstance(result, Quantity):
        return _quantity(code, edge, result)
    return _integer(code, edge, result)


def _whole(code: Emitter, vertex: Vertex, type_: Type) -> Value:
    is_plain = not has_format(type_) and not has_format(code.type(vertex))
    return code.values[vertex] if is_plain else code.converted(vertex, type_)


def _integer(code: Emitter, edge: Edge, result: Type) -> Value:
    if edge.rule is Rule.POWER:
        base = _whole(code, edge.sources[0], result)
        return code.emit(Op.POWER, result, base, attribute=edge.detail)
    operands = [_whole(code, source, result) for source in edge.sources]
    if edge.rule in _IN_OWN_SCALE:
        return code.emit(_IN_OWN_SCALE[edge.rule], result, *operands)
    op = Op.MUL if edge.rule is Rule.PRODUCT else _IN_ONE_SCALE[edge.rule]
    return reduce(lambda left, right: code.emit(op, result, left, right), operands)


def _quantity(code: Emitter, edge: Edge, result: Quantity) -> Value:
    rule, sources = edge.rule, code.body.operands(code.vertex)
    match Rule.SANDWICH if code.body.is_sandwich(code.vertex) else rule:
        case Rule.ADD | Rule.SUBTRACT:
            return code.emit(_IN_ONE_SCALE[rule], result, *_addends(code, edge, result))
        case Rule.MIN | Rule.MAX:
            operands = (_operand(code, source, result, result.unit) for source in sources)
            return reduce(lambda a, b: code.emit(_IN_ONE_SCALE[rule], result, a, b), operands)
        case Rule.ATAN2:
            return code.emit(
                Op.ATAN2, result, *_aligned(code, sources, result.format, as_real=True)
            )
        case Rule.ANGLE:
            return code.emit(_NAMED[edge.detail], result, _real(code, sources[0], result.format))
        case Rule.EXP | Rule.LOG:
            operand = _operand(code, sources[0], result, ONE)
            return code.emit(Op.EXP if rule is Rule.EXP else Op.LOG, result, operand)
        case Rule.POWER if edge.detail is None:
            return code.emit(
                Op.POW, result, *(_real(code, each, result.format) for each in sources)
            )
        case Rule.POWER:
            base = _operand(code, sources[0], result)
            return code.emit(Op.POWER, result, base, attribute=edge.detail)
        case Rule.PRODUCT | Rule.DOT:
            kind = edge.detail.product if rule is Rule.PRODUCT else Product.INNER
            factors = (_with_facts(code, source, result) for source in sources)
            return code.emit(Op.PRODUCT, result, *factors, attribute=kind)
        case Rule.SANDWICH:
            return code.emit(
                Op.SANDWICH, result, *(_with_facts(code, each, result) for each in sources)
            )
        case Rule.DIVIDE if form := code.body.reciprocals.get(code.vertex):
            top, bottom = (_operand(code, source, result) for source in sources)
            inverse = code.emit(Op.INVERSE, Quantity(_unit(code, sources[1]) ** -1, form), bottom)
            return code.emit(Op.PRODUCT, result, top, inverse, attribute=Product.GEOMETRIC)
        case Rule.FIELD:
            return _coefficient(code, edge, result)
    return code.emit(
        _IN_OWN_SCALE[rule], result, *(_operand(code, each, result) for each in sources)
    )


def _operand(code: Emitter, vertex: Vertex, result: Quantity, unit: Unit | None = None) -> Value:
    """As a quantity of the result's algebra or a plain real; in `unit`, or else its own."""
    own = code.type(vertex)
    if result.format or not isinstance(own, Quantity):
        return _real(code, vertex, result.format, unit or _unit(code, vertex))
    form = own.form
    if form.is_real and form.algebra not in (REALS, result.form.algebra):
        form = Form(REALS, form.blades)
    if unit is not None and (unit.factor, unit.offset) != (own.unit.factor, own.unit.offset):
        # Facts speak of the numbers in one unit, and do not survive a change of scale.
        shifts = unit.offset != own.unit.offset and own.unit != ONE
        rescaled = REAL_FORM if shifts else Form(form.algebra, form.blades)
        return code.converted(vertex, Quantity(unit, rescaled))
    return code.converted(vertex, replace(own, form=form, format=None))


def _real(code: Emitter, vertex: Vertex, named: RealFormat | None, unit: Unit = ONE) -> Value:
    """In fixed point, an int or a constant has the whole bits that it needs."""
    own = code.type(vertex)
    if isinstance(named, Fixed) and vertex in code.graph.constants and not has_format(own):
        named = named.roomy
    elif isinstance(named, Fixed) and isinstance(own, Int):
        sized = own.format or INT32
        named = Fixed(min(WIDEST, sized.bits + (not sized.signed)), 0)
    return code.converted(vertex, Quantity(unit, format=named))


def _with_facts(code: Emitter, vertex: Vertex, result: Quantity) -> Value:
    value = _operand(code, vertex, result)
    known, own = code.body.with_facts.get(vertex), type_of(value)
    if isinstance(known, Quantity) and isinstance(own, Quantity) and not own.form.is_real:
        return code.convert(value, replace(own, form=known.form))
    return value


def _addends(code: Emitter, edge: Edge, result: Quantity) -> list[Value]:
    units = [_unit(code, source) for source in edge.sources]
    if result.unit.offset:
        wanted = [result.unit if unit.offset else step_of(result.unit) for unit in units]
    else:
        wanted = [units[0] if units[1].offset else result.unit] * 2
    return [
        _operand(code, each, result, unit) for each, unit in zip(edge.sources, wanted, strict=True)
    ]


def _aligned(
    code: Emitter, sources: tuple[Vertex, ...], named: Format | None, as_real: bool = False
) -> list[Value]:
    """Operands of one type. A constant moves to the other's unit, which costs nothing."""
    types = [code.type(source) for source in sources]
    if isinstance(named, Integer):
        return [code.converted(source, Int(named)) for source in sources]
    if not as_real and all(isinstance(each, Int | Bool) for each in types):
        return [_whole(code, source, INT) for source in sources]
    leaders = [
        (code.graph.edges[source].rule in (Rule.NUMBER, Rule.CONSTANT), position, each.unit)
        for position, (source, each) in enumerate(zip(sources, types, strict=True))
        if isinstance(each, Quantity) and (each.form.blades or each.unit != ONE)
    ]
    unit = min(leaders, key=lambda leader: leader[:2])[2] if leaders else ONE
    return [_real(code, source, named, unit) for source in sources]


def _coefficient(code: Emitter, edge: Edge, result: Quantity) -> Value:
    operand = _operand(code, edge.sources[0], result)
    parsed = result.form.algebra.parse_blade(edge.detail.name)
    assert parsed is not None
    value = code.emit(Op.COEFFICIENT, result, operand, attribute=parsed[0])
    return value if parsed[1] > 0 else code.emit(Op.NEG, result, value)


def _reduction(code: Emitter, edge: Edge, result: Type) -> Value:
    arrays = []
    for source in edge.sources:
        array = code.type(source)
        assert isinstance(array, Array)
        element = array.element
        if isinstance(result, Quantity):
            element = element if isinstance(element, Quantity) else REAL
            form = REAL_FORM if result.format else element.form
            element = replace(element, form=form, format=result.format)
        elif has_format(result) and source in code.graph.constants:
            element = result
        arrays.append(code.converted(source, replace(array, element=element)))
    if edge.detail == EXACT and isinstance(result, Quantity):
        return code.emit(Op.EXACT_SUM if edge.rule is Rule.SUM else Op.EXACT_DOT, result, *arrays)
    return code.emit(Op.SUM if edge.rule is Rule.SUM else Op.DOT, result, *arrays)


def _unit(code: Emitter, vertex: Vertex) -> Unit:
    type_ = code.type(vertex)
    return type_.unit if isinstance(type_, Quantity) else ONE
