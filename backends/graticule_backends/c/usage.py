"""Where each value of a body is used, which decides whether it needs a variable, and which kind."""

from collections import Counter
from collections.abc import Iterable

from graticule_analysis.ir.model import WAITING, Block, Op, Value


class Usage:
    """Code between two places where a kernel can be resumed is a stretch."""

    def __init__(self, body: Block) -> None:
        self.counts = Counter[Value]()
        self.lasting: set[Value] = set()  # used in a later stretch than their own
        self._travelling: set[Value] = set()  # used in another block than their own
        self._homes: dict[Value, tuple[Block, int]] = {}
        self._stretch = 0
        self._block(body)

    def is_used_on_the_spot(self, value: Value) -> bool:
        is_local = value not in self._travelling and value not in self.lasting
        return self.counts[value] == 1 and is_local

    def _block(self, block: Block) -> None:
        self._define(block.parameters, block)
        for operation in block.operations:
            self._use(operation.operands, block)
            resumes = any(each.op in WAITING for each in operation.walk())
            for inner in operation.blocks:
                self._stretch += resumes
                self._block(inner)
            if resumes and operation.op is not Op.IF:
                # A loop needs its bound and its variables again after each turn.
                self.lasting.update(each for inner in operation.blocks for each in inner.parameters)
                self.lasting.update(operation.operands[1:2] if operation.op is Op.FOR else ())
            self._stretch += resumes
            self._define(operation.results, block)
        self._use(block.results, block)

    def _define(self, values: Iterable[Value], block: Block) -> None:
        self._homes.update(dict.fromkeys(values, (block, self._stretch)))

    def _use(self, values: Iterable[Value], block: Block) -> None:
        for value in values:
            self.counts[value] += 1
            home, stretch = self._homes.get(value, (block, self._stretch))
            if home is not block:
                self._travelling.add(value)
            if stretch != self._stretch:
                self.lasting.add(value)
