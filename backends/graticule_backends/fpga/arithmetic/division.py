"""Long division and square root of natural numbers: one subtraction for each bit of the result."""

from graticule_backends.fpga import gates
from graticule_backends.fpga.interning import interned
from graticule_backends.fpga.netlist import Net, Operator
from graticule_backends.fpga.timing import Fabric, pipelined


def divide(dividend: Net, divisor: Net, fabric: Fabric) -> Net:
    """The remainder, as wide as the divisor, above the quotient, as wide as the dividend."""
    return gates.call(_divider(dividend.width, divisor.width, fabric), dividend, divisor)


def square_root(square: Net, fabric: Fabric) -> Net:
    """Rounded down."""
    return gates.call(_rooter(square.width, fabric), square)


def long_division(dividend: Net, divisor: Net, digits: int) -> tuple[Net, Net]:
    """The quotient, which must fit in that many bits, and the remainder."""
    quotient: list[Net] = []
    rest = gates.top(dividend, dividend.width - digits + 1)
    for place in reversed(range(digits)):
        fits, rest = _reduced(rest, divisor)
        rest = gates.resize(rest, min(rest.width, divisor.width)).named("remainder")
        quotient = [gates.concat(*quotient, fits).named("quotient")]
        if place:
            rest = gates.concat(rest, gates.bits(dividend, place - 1))
    return quotient[0], gates.resize(rest, divisor.width)


def long_root(square: Net) -> tuple[Net, Net]:
    """The root, rounded down, and what is left of the square."""
    digits = (square.width + 1) // 2
    square = gates.resize(square, 2 * digits)
    root: list[Net] = []
    rest: list[Net] = []
    for place in reversed(range(digits)):
        minuend = gates.concat(*rest, gates.bits(square, 2 * place, 2))
        fits, left = _reduced(minuend, gates.concat(*root, gates.constant(1, 2)))
        root = [gates.concat(*root, fits).named("root")]
        rest = [gates.resize(left, root[0].width + 1).named("remainder")]
    return root[0], rest[0]


def _reduced(rest: Net, by: Net) -> tuple[Net, Net]:
    """Whether `by` can be taken from `rest`, and what is then left."""
    width = rest.width
    low = gates.resize(gates.resize(by, width), width + 1)
    trial = gates.sub(gates.resize(rest, width + 1), low).named("trial")
    fits = gates.not_(gates.top(trial))
    if by.width > width:
        fits = gates.and_(fits, gates.equal(gates.top(by, by.width - width), 0))
    return fits.named("fits"), gates.mux(fits, gates.resize(trial, width), rest)


@interned
def _divider(top: int, bottom: int, fabric: Fabric) -> Operator:
    dividend, divisor = gates.port("dividend", top), gates.port("divisor", bottom)
    quotient, remainder = long_division(dividend, divisor, top)
    return pipelined(
        f"divide_{top}_by_{bottom}",
        "Unsigned division. The result is the remainder above the quotient.",
        (dividend, divisor),
        gates.concat(remainder, quotient),
        fabric,
    )


@interned
def _rooter(width: int, fabric: Fabric) -> Operator:
    square = gates.port("square", width)
    comment = "Unsigned square root, rounded down."
    return pipelined(f"root_{width}", comment, (square,), long_root(square)[0], fabric)
