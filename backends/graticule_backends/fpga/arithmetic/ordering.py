"""What floats and posits do on their bits as they are: signs, comparisons, least and greatest."""

from graticule_analysis.ir.model import COMPARISONS, Op
from graticule_backends.fpga import gates
from graticule_backends.fpga.arithmetic.digits import flipped, negated
from graticule_backends.fpga.arithmetic.packing import is_nan
from graticule_backends.fpga.netlist import Net
from graticule_language.formats import Float, Posit

OPERATIONS = COMPARISONS | {Op.NEG, Op.ABS, Op.MIN, Op.MAX}


def operate(op: Op, a: Net, b: Net, own: Float | Posit) -> Net:
    """One of `OPERATIONS`. Those with one operand ignore `b`."""
    match op:
        case Op.NEG | Op.ABS if isinstance(own, Posit):
            return gates.negate(a) if op is Op.NEG else negated(a, gates.top(a))
        case Op.NEG | Op.ABS:
            return gates.concat(gates.not_(gates.top(a)) if op is Op.NEG else gates.LOW, _size(a))
        case Op.MIN | Op.MAX:
            is_better = _less(b, a, own) if op is Op.MIN else _less(a, b, own)
            is_better = gates.and_(is_better, gates.not_(is_nan(b, own)))
            return gates.mux(gates.or_(is_better, is_nan(a, own)), b, a)
        case Op.LESS:
            holds = _less(a, b, own)
        case Op.LESS_EQUAL:
            holds = gates.not_(_less(b, a, own))
        case _:
            holds = gates.or_(gates.equal(a, b), _are_zeros(a, b, own))
    if isinstance(own, Float):
        holds = gates.and_(holds, gates.not_(gates.or_(is_nan(a, own), is_nan(b, own))))
    return gates.not_(holds) if op is Op.NOT_EQUAL else holds


def _size(net: Net) -> Net:
    return gates.bits(net, 0, net.width - 1)


def _are_zeros(a: Net, b: Net, own: Float | Posit) -> Net:
    """Of either sign, which only floats have."""
    if isinstance(own, Posit):
        return gates.LOW
    return gates.and_(gates.equal(_size(a), 0), gates.equal(_size(b), 0))


def _less(a: Net, b: Net, own: Float | Posit) -> Net:
    """Anything, if a float is NaN."""
    if isinstance(own, Posit):
        return gates.less(a, b, signed=True)
    keys = (gates.concat(gates.top(x), flipped(_size(x), gates.top(x))) for x in (a, b))
    is_less = gates.less(next(keys), next(keys), signed=True)
    return gates.and_(is_less, gates.not_(_are_zeros(a, b, own)))
