"""Finds the loops that can end before their count does, as a `while` can."""

from dataclasses import dataclass

from graticule_analysis.ir.model import WAITING, Block, Op, Operation, Value
from graticule_language.types import Scalar

_EFFECTS = WAITING | {Op.STORE, Op.CHECK}


@dataclass(frozen=True, slots=True)
class EarlyExit:
    """Once the carried bool at `position` equals `when`, no round changes anything."""

    position: int
    when: bool


def early_exit(loop: Operation) -> EarlyExit | None:
    """Of a scalar FOR. Every target tests the flag before each round, so that all count alike."""
    (body,) = loop.blocks
    carried = body.parameters[1:]
    flags = (position for position, value in enumerate(carried) if value.type is Scalar.BOOL)
    for position in flags:
        for when in (False, True):
            round_ = _Round(carried[position], when)
            is_quiet = round_.has_no_effect(body)
            if is_quiet and round_.meanings(body.results) == round_.meanings(carried):
                return EarlyExit(position, when)
    return None


class _Round:
    """Follows one known bool through a body. A value means a bool, an earlier value or itself."""

    def __init__(self, flag: Value, value: bool) -> None:
        self._known: dict[Value, Value | bool] = {flag: value}

    def meanings(self, values: tuple[Value, ...]) -> list[Value | bool]:
        return [self._known.get(value, value) for value in values]

    def has_no_effect(self, block: Block) -> bool:
        return all(map(self._follow, block.operations))

    def _follow(self, operation: Operation) -> bool:
        match operation.op, self.meanings(operation.operands):
            case Op.IF, [bool(condition)]:
                taken = operation.blocks[0 if condition else 1]
                is_quiet = self.has_no_effect(taken)
                results = self.meanings(taken.results)
                self._known.update(zip(operation.results, results, strict=True))
                return is_quiet
            case Op.SELECT, [bool(condition), if_true, if_false]:
                self._known[operation.results[0]] = if_true if condition else if_false
            case Op.NOT, [bool(known)]:
                self._known[operation.results[0]] = not known
            case Op.AND | Op.OR, [bool(known), other] | [other, bool(known)]:
                is_neutral = known == (operation.op is Op.AND)
                self._known[operation.results[0]] = other if is_neutral else known
        return operation.op not in _EFFECTS and all(map(self.has_no_effect, operation.blocks))
