"""Follows signals, bit by bit, through the modules that hold the tiles."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from pyslang import ast

from graticule_backends.cartography.verilog.contents import is_recurring
from graticule_backends.cartography.verilog.design import Design, Symbol, members
from graticule_backends.cartography.verilog.procedures import Unroller, check_turns
from graticule_language import limits

Bits = Sequence[int]
"""The least significant first."""

TIED = 0  # the bit that stands for every constant
_BITWISE = (ast.BinaryOperator.BinaryAnd, ast.BinaryOperator.BinaryOr, ast.BinaryOperator.BinaryXor)
_IN, _OUT = ast.ArgumentDirection.In, ast.ArgumentDirection.Out


class Terminal(NamedTuple):
    """One port of an instance, or one signal of an interface port."""

    bits: Bits
    reads: bool
    writes: bool


class Nets:
    def __init__(self, design: Design, containers: Sequence[Symbol]) -> None:
        """`containers` are the modules whose insides are followed."""
        check_turns(design, (block for each in containers for block in _blocks(each)))
        self._design, self._unroller = design, Unroller(design)
        self._signals: dict[str, range] = {}
        self._feeds: dict[int, list[int]] = defaultdict(list)
        self._joins: list[tuple[Bits, Bits]] = []  # that are counted, but not yet in `_feeds`
        self._bit_count, self._wire_count = TIED + 1, 0
        for container in containers:
            self._wire(container)

    def reach(self, bits: Iterable[int]) -> set[int]:
        for sources, targets in self._joins:
            for source, target in zip(sources, targets, strict=False):
                if TIED not in (source, target):
                    self._feeds[source].append(target)
        self._joins.clear()
        reached = set(bits) - {TIED}
        waiting = list(reached)
        while waiting:
            for bit in self._feeds.get(waiting.pop(), ()):
                if bit not in reached:
                    reached.add(bit)
                    waiting.append(bit)
        return reached

    def _wire(self, container: Symbol) -> None:
        for connection in container.portConnections:
            port, outside = connection.port, _connected(connection)
            if outside is not None and isinstance(port, ast.PortSymbol) and port.internalSymbol:
                inner = self._signal(port.internalSymbol)
                outer = self._bits(outside, port.direction)
                if port.direction is not _OUT:
                    self._join(outer, inner)
                if port.direction is not _IN:
                    self._join(inner, outer)
        for symbol, _, _ in members(container.body):
            if isinstance(symbol, ast.ContinuousAssignSymbol):
                self._assign(symbol.assignment)
            elif isinstance(symbol, ast.NetSymbol) and symbol.initializer is not None:
                self._join(self._bits(symbol.initializer), self._signal(symbol))
            elif is_recurring(symbol):
                for assignment in self._unroller.assignments(symbol.body):
                    self._assign(assignment)

    def terminals(self, instance: Symbol) -> Iterator[Terminal]:
        for connection in instance.portConnections:
            port = connection.port
            if isinstance(port, ast.InterfacePortSymbol):
                yield from self._interface(port)
            elif (outside := _connected(connection)) is not None:
                bits = self._bits(outside, port.direction)
                self._count_wires(len(bits))
                yield _terminal(bits, port.direction)

    def pins(self) -> Iterator[Terminal]:
        """The top's ports, as the world outside uses them."""
        for port in self._design.top.body.portList:
            if isinstance(port, ast.InterfacePortSymbol):
                found = list(self._interface(port))
            else:
                inside = getattr(port, "internalSymbol", None)
                found = [_terminal(self._signal(inside), port.direction)] if inside else []
            yield from (Terminal(bits, writes, reads) for bits, reads, writes in found)

    def _interface(self, port: Symbol) -> Iterator[Terminal]:
        connected, modport = port.connection
        name = port.modport or (modport.name if modport is not None else "")
        for interface, _, _ in members([] if connected is None else [connected]):
            for signal in interface.body.find(name) if name else interface.body:
                if isinstance(signal, ast.ModportPortSymbol):
                    yield _terminal(self._signal(signal), signal.direction)
                elif isinstance(signal, ast.VariableSymbol | ast.NetSymbol):
                    yield Terminal(self._signal(signal), reads=True, writes=True)

    def _assign(self, assignment: Any) -> None:
        if isinstance(assignment, ast.AssignmentExpression):  # unless it has errors
            self._join(self._bits(assignment.right), self._bits(assignment.left, _OUT))

    def _bits(self, expression: Any, direction: Any = _IN) -> Bits:
        """`direction` is that of a port that it could be connected to: out, if it is written."""
        width = expression.type.bitstreamWidth
        self._check_wires(width)  # before a list of that length is made
        match expression:
            case ast.ValueExpressionBase() if self._unroller.value(expression) is None:
                return self._signal(expression.symbol)
            case ast.ElementSelectExpression() | ast.RangeSelectExpression():
                return self._selected(expression, width, direction)
            case ast.MemberAccessExpression():
                return self._bits(expression.value, direction)[_offset(expression) :][:width]
            case ast.ConcatenationExpression():
                return self._in_a_row(expression.operands, direction)
            case ast.AssignmentPatternExpressionBase():
                return self._in_a_row(expression.elements, direction)
            case ast.ConversionExpression():
                inner = self._bits(expression.operand, direction)
                return (
                    inner[:width]
                    if len(inner) >= width
                    else [*inner, *[TIED] * (width - len(inner))]
                )
            case ast.ConditionalExpression():
                sides = expression.right, expression.left
                test = self._unroller.truth(expression.conditions[0].expr)
                return self._merged(sides, width) if test is None else self._bits(sides[test])
            case ast.BinaryExpression() if expression.op in _BITWISE:
                return self._merged((expression.left, expression.right), width)
        return self._mixed(self._operands(expression), width)

    def _in_a_row(self, parts: Iterable[Any], direction: Any) -> Bits:
        return [bit for part in reversed(list(parts)) for bit in self._bits(part, direction)]

    def _selected(self, select: Any, width: int, direction: Any) -> Bits:
        whole, type_ = self._bits(select.value, direction), select.value.type
        ends = self._ends(select) if type_.hasFixedRange else None
        if ends is None:
            # Any part may be the one.
            part, (hub,) = self._fresh(width), self._fresh(1)
            if direction is not _OUT:
                self._join_all(whole, hub, part)
            if direction is not _IN:
                self._join_all(part, hub, whole)
            return part
        span = type_.fixedRange
        if not all(span.lower <= end <= span.upper for end in ends):
            return [TIED] * width
        first = min(abs(end - span.right) for end in ends) * (len(whole) // span.width)
        return whole[first : first + width]

    def _ends(self, select: Any) -> tuple[int, int] | None:
        is_element = isinstance(select, ast.ElementSelectExpression)
        parts = (select.selector,) * 2 if is_element else (select.left, select.right)
        values = [self._unroller.value(part) for part in parts]
        if any(value is None or value.hasUnknown() for value in values):
            return None
        left, right = (int(value.value) for value in values)
        if is_element or select.selectionKind is ast.RangeSelectionKind.Simple:
            return left, right
        is_up = select.selectionKind is ast.RangeSelectionKind.IndexedUp
        return left, left + (right - 1 if is_up else 1 - right)

    def _merged(self, sides: Iterable[Any], width: int) -> Bits:
        result = self._fresh(width)
        for side in sides:
            self._join(self._bits(side), result)
        return result

    def _operands(self, expression: Any) -> Bits:
        found: list[int] = []

        def look(node: Any) -> ast.VisitAction:
            is_signal = isinstance(node, ast.Expression) and node.getSymbolReference() is not None
            if node is expression or not is_signal:
                return ast.VisitAction.Advance
            found.extend(self._bits(node))
            return ast.VisitAction.Skip

        expression.visit(look)
        return found

    def _mixed(self, operands: Bits, width: int) -> Bits:
        """Logic, of which any bit may depend on any other."""
        if not any(operands):
            return [TIED] * width
        (hub,), result = self._fresh(1), self._fresh(width)
        self._join_all(operands, hub, result)
        return result

    def _join(self, sources: Bits, targets: Bits) -> None:
        self._count_wires(min(len(sources), len(targets)))
        self._joins.append((sources, targets))

    def _count_wires(self, more: int) -> None:
        self._wire_count += more
        self._check_wires(self._wire_count)

    def _check_wires(self, count: int) -> None:
        if count > limits.VERILOG_WIRES:
            limit = f"{limits.VERILOG_WIRES:,} wires"
            raise self._design.too_large(self._design.top.location, limit)

    def _join_all(self, sources: Bits, hub: int, targets: Bits) -> None:
        self._join(sources, [hub] * len(sources))
        self._join([hub] * len(targets), targets)

    def _signal(self, symbol: Symbol) -> Bits:
        if isinstance(symbol, ast.ModportPortSymbol):
            if symbol.explicitConnection is not None:
                return self._bits(symbol.explicitConnection)
            symbol = symbol.internalSymbol or symbol
        path = symbol.hierarchicalPath
        if path not in self._signals:
            self._signals[path] = self._fresh(symbol.type.bitstreamWidth)
        return self._signals[path]

    def _fresh(self, width: int) -> range:
        self._bit_count += width
        if self._bit_count > limits.VERILOG_BITS:
            raise self._design.too_large(self._design.top.location, f"{limits.VERILOG_BITS:,} bits")
        return range(self._bit_count - width, self._bit_count)


def _blocks(container: Symbol) -> Iterator[Any]:
    return (symbol.body for symbol, _, _ in members(container.body) if is_recurring(symbol))


def _offset(access: Any) -> int:
    """Of a field in its struct or union."""
    whole = access.value.type
    if not whole.isUnpackedStruct:
        return int(access.member.bitOffset) if whole.isIntegral else 0
    later = list(whole.canonicalType)[access.member.fieldIndex + 1 :]
    return sum(each.type.bitstreamWidth for each in later)


def _connected(connection: Any) -> Any:
    found = connection.expression
    return found.left if isinstance(found, ast.AssignmentExpression) else found


def _terminal(bits: Bits, direction: Any) -> Terminal:
    return Terminal(bits, direction is not _OUT, direction is not _IN)
