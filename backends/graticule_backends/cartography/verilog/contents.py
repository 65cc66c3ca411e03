"""What is inside a module: its memories and arithmetic, and how much logic."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from pyslang import ast

from graticule_backends.cartography.verilog.design import (
    Symbol,
    constant,
    is_module,
    members,
    spelt,
)

_LEAST_MEMORY = 64 * 8  # bits; a smaller array is a few registers
_QUEUE = re.compile(r"fifo|queue|buf", re.IGNORECASE)
_WIRING = (ast.ContinuousAssignSymbol, ast.NetSymbol)
_SELECTS = (ast.ElementSelectExpression, ast.RangeSelectExpression, ast.MemberAccessExpression)


@dataclass
class Contents:
    size: int = 0  # in assignments and operators, to compare modules by
    memories: Counter[str] = field(default_factory=Counter)  # bits, by the array's name
    queues: Counter[str] = field(default_factory=Counter)  # likewise, of what holds traffic
    queue_depth: int = 0
    multipliers: int = 0
    dividers: int = 0
    is_clocked: bool = False
    missing: set[str] = field(default_factory=set)  # modules without a definition

    def add(self, more: Contents) -> None:
        self.size += more.size
        self.memories += more.memories
        self.queues += more.queues
        self.queue_depth = max(self.queue_depth, more.queue_depth)
        self.multipliers += more.multipliers
        self.dividers += more.dividers
        self.is_clocked |= more.is_clocked
        self.missing |= more.missing


class Inventory:
    """Looks once at each module for each set of parameters."""

    def __init__(self) -> None:
        self._known: dict[object, Contents] = {}

    def of(self, instance: Symbol) -> Contents:
        key = instance.definition.name, *map(_setting, instance.body.parameters)
        if key not in self._known:
            self._known[key] = self._take(instance)
        return self._known[key]

    def _take(self, instance: Symbol) -> Contents:
        found, scan = Contents(size=1), _Scan(instance)
        for symbol, _, _ in members(instance.body):
            if is_module(symbol):
                found.add(self.of(symbol))
            elif isinstance(symbol, ast.UninstantiatedDefSymbol):
                found.missing.add(symbol.definitionName)
            elif isinstance(symbol, _WIRING) or is_recurring(symbol):
                symbol.visit(scan)
        found.add(scan.found)
        for array in scan.arrays.values():
            name = f"{instance.definition.name}.{array.name}"
            if _QUEUE.search(name):
                found.queues[name] += array.type.bitstreamWidth
                found.queue_depth = max(found.queue_depth, array.type.fixedRange.width)
            elif array.type.bitstreamWidth >= _LEAST_MEMORY:
                found.memories[name] += array.type.bitstreamWidth
        return found


def _setting(parameter: Symbol) -> str:
    is_type = isinstance(parameter, ast.TypeParameterSymbol)
    return spelt(parameter.targetType.type.canonicalType if is_type else parameter.value)


def is_recurring(symbol: Symbol) -> bool:
    """Whether it is an `always` block of some kind."""
    once = (ast.ProceduralBlockKind.Initial, ast.ProceduralBlockKind.Final)
    return isinstance(symbol, ast.ProceduralBlockSymbol) and symbol.procedureKind not in once


class _Scan:
    """A memory is an array of words written on a clock, at an address that a signal gives."""

    def __init__(self, instance: Symbol) -> None:
        self.found = Contents()
        self.arrays: dict[str, Symbol] = {}
        self._context = ast.EvalContext(instance)
        self._counters: set[str] = set()

    def __call__(self, node: Any) -> None:
        if isinstance(node, ast.ForLoopStatement):
            self._counters.update(each.name for each in node.loopVars)
            starts = (x.left.getSymbolReference() for x in node.initializers if hasattr(x, "left"))
            self._counters.update(each.name for each in starts if each)
        elif isinstance(node, ast.AssignmentExpression):
            self.found.size += 1
            if node.isNonBlocking:
                self.found.is_clocked = True
                self._written(node.left)
        elif isinstance(node, ast.BinaryExpression):
            self.found.size += 1
            if node.op is ast.BinaryOperator.Multiply:
                self.found.multipliers += self._varies(node.left) and self._varies(node.right)
            elif node.op in (ast.BinaryOperator.Divide, ast.BinaryOperator.Mod):
                self.found.dividers += self._varies(node.right)

    def _written(self, target: Any) -> None:
        while isinstance(target, _SELECTS):
            if isinstance(target, ast.ElementSelectExpression) and target.type.bitstreamWidth > 1:
                array: Symbol = target.getSymbolReference()
                if array and array.type.hasFixedRange and self._varies(target.selector):
                    self.arrays[array.hierarchicalPath] = array
            target = target.value

    def _varies(self, expression: Any) -> bool:
        """With a signal, rather than with a parameter or a loop's counter."""
        signals = []

        def look(node: Any) -> None:
            if isinstance(node, ast.ValueExpressionBase) and node.symbol.name not in self._counters:
                signals.append(node)

        if constant(expression, self._context) is None:
            expression.visit(look)
        return any(constant(each, self._context) is None for each in signals)
