"""Replaces pairs of steps with one primitive that does both."""

from collections import Counter

from graticule_backends.ga144.compiler import primitives
from graticule_backends.ga144.compiler.ordering import pruned
from graticule_backends.ga144.compiler.steps import Body, Kind, Operand, Step, Word
from graticule_backends.ga144.compiler.tokens import LIMB_MASK

_CLEARING = {
    primitives.CARRY: primitives.CLEARED_CARRY,
    primitives.BORROW: primitives.CLEARED_BORROW,
}


def fused(body: Body) -> Body:
    uses: Counter[Operand] = Counter()
    for step in body.walk():
        uses.update((*step.inputs, *(x for block in step.blocks for x in block.results)))
    return pruned(_block(body, uses))


def _block(body: Body, uses: Counter[Operand]) -> Body:
    steps: list[Step] = []
    products: dict[Operand, Step] = {}
    for old in body.steps:
        step = old.with_blocks(lambda block: _block(block, uses))
        if step.detail is primitives.LOW_PRODUCT and uses[step.outputs[0]] == 1:
            products[step.outputs[0]] = step
        elif step.detail is primitives.ADD:
            _start_product_from_sum(step, products)
        steps.append(step)
    for carry in [step for step in steps if step.kind is Kind.CODE and step.detail in _CLEARING]:
        _clear_while_carrying(carry, steps)
    return Body(body.parameters, steps, body.results)


def _start_product_from_sum(step: Step, products: dict[Operand, Step]) -> None:
    for term, other in (step.inputs, step.inputs[::-1]):
        if term in products:
            first, second = products[term].inputs
            step.inputs, step.detail = (first, other, second), primitives.LOW_PRODUCT_PLUS


def _clear_while_carrying(carry: Step, steps: list[Step]) -> None:
    """A limb has a sign to clear only where it carries."""
    masking = (carry.inputs[1], LIMB_MASK)
    mask = next((x for x in steps if x.detail is primitives.AND and x.inputs == masking), None)
    if mask is None:
        return
    limb: Word = mask.outputs[0]
    if not any(limb in step.reads() for step in steps[: steps.index(carry)]):
        carry.detail, carry.outputs = _CLEARING[carry.detail], (*carry.outputs, limb)
        steps.remove(mask)
