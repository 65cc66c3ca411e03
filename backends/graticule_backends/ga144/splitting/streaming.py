"""Passes values on as they arrive, so that a node need not hold all of a token.

The last cell of a token is never sent early. So once a piece has sent a whole token, it and all the
pieces before it have received theirs and done their work, just as if tokens had moved whole.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from graticule_analysis.ir.dataflow import uses
from graticule_analysis.ir.intervals import Interval
from graticule_analysis.ir.model import Block, Op, Operation, Value
from graticule_analysis.ir.rewriting import rewritten, with_blocks
from graticule_backends.ga144.compiler.tokens import Layout, limb_count
from graticule_backends.ga144.compiler.wide import anything_in
from graticule_backends.ga144.splitting.pieces import Operations, Piece, Workshop
from graticule_language.types import Scalar

_WORD = Layout((Scalar.INT,), (anything_in(1),))
_SHORTEST_LOOP = 5  # words, below which relaying them one by one takes less code


def streamed(shop: Workshop, piece: Piece) -> Operations:
    """A hub moves only whole tokens."""
    if piece.has_hub:
        return piece.operations
    counts = Counter(uses(piece.operations))

    def may_overlap(receive: Operation, send: Operation) -> bool:
        """Not where both are the kernel's own, nor where a check may yet fail."""
        if (receive.op, send.op) != (Op.RECV, Op.SEND) or not (
            receive.attribute and send.attribute
        ):
            return False
        source, target = (piece.ends[shop.known(x.operands[0])].wire for x in (receive, send))
        return not source.is_checked and None in (source.port, target.port)

    def in_block(operations: Operations) -> tuple[Operation, ...]:
        done = list(operations[:1])
        for each in operations[1:]:
            if may_overlap(done[-1], each):
                done += _overlapped(shop, done.pop(), each, counts)
            else:
                done.append(each)
        return tuple(done)

    def in_blocks(it: Operation) -> Iterator[Operation]:
        yield with_blocks(it, lambda block: replace(block, operations=in_block(block.operations)))

    if not piece.is_link:
        return in_block(rewritten(piece.operations, in_blocks))
    (loop,) = piece.operations
    receive, *work, send = loop.blocks[0].operations
    *early, rest = _overlapped(shop, receive, send, counts)
    return (shop.forever((*early, *work, rest)),)


def _overlapped(
    shop: Workshop, receive: Operation, send: Operation, counts: Counter[Value]
) -> list[Operation]:
    """Ends with the SEND of what could not go early."""
    source, target = shop.known(receive.operands[0]), shop.known(send.operands[0])
    row, early = send.operands[1:], 0
    steps: list[Operation | None] = []  # None is a word that only passes through
    for at, value in enumerate(receive.results):
        inward = _cells(receive.attribute, at, at + 1)
        outward = _cells(send.attribute, early, early + 1)
        if early >= len(row) - 1 or row[early] is not value:
            steps.append(shop.receive(source, (value,), inward))
            continue
        early += 1
        if counts[value] == 1 and inward.words == outward.words:
            steps += [None] * limb_count(inward.bounds[0])
        else:
            steps += shop.receive(source, (value,), inward), shop.send(target, (value,), outward)
    if not early:
        return [receive, send]
    done: list[Operation] = []
    for step, run in groupby(steps):
        done += [step] if step else _relayed(shop, source, target, len(list(run)))
    return [*done, shop.send(target, row[early:], _cells(send.attribute, early, len(row)))]


def _cells(layout: Layout, start: int, stop: int) -> Layout:
    return Layout(layout.kinds[start:stop], layout.bounds[start:stop])


def _relayed(shop: Workshop, source: int, target: int, words: int) -> Sequence[Operation]:
    def one() -> tuple[Operation, ...]:
        word = (shop.value(Scalar.INT, anything_in(1)),)
        return shop.receive(source, word, _WORD), shop.send(target, word, _WORD)

    if words < _SHORTEST_LOOP:
        return [each for _ in range(words) for each in one()]
    body = Block((shop.value(Scalar.INT, Interval(0, words - 1)),), one(), ())
    return [shop.operation(Op.FOR, (shop.constant(0), shop.constant(words)), (), body)]
