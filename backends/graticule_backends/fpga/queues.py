"""What carries tokens between kernels: ready/valid queues, and the fork of a broadcast."""

from collections.abc import Sequence
from typing import NamedTuple

from graticule_backends.fpga.gates import (
    add,
    all_of,
    and_,
    constant,
    delayed,
    drive,
    equal,
    mux,
    not_,
    or_,
    port,
    read,
    register,
    sub,
    xor,
)
from graticule_backends.fpga.interning import interned
from graticule_backends.fpga.netlist import Instance, Memory, Module, Net
from graticule_backends.fpga.storage import memory_for


class Offer(NamedTuple):
    data: Net
    valid: Net


class Queue:
    """An instance, whose ends are joined up afterwards."""

    def __init__(self, name: str, width: int, depth: int, comment: str = "") -> None:
        self._instance = Instance(name, _queue(width, depth), comment=comment)
        self.ready = self._instance.output("in_ready")
        self.offer = Offer(self._instance.output("out_data"), self._instance.output("out_valid"))

    def join(self, offer: Offer, is_taken: Net) -> None:
        self._instance.inputs |= {
            "in_data": offer.data,
            "in_valid": offer.valid,
            "out_ready": is_taken,
        }


def latency_of(width: int, depth: int) -> int:
    return min(depth, 1) + memory_for("", width, depth).is_block


def fork(name: str, valid: Net, readies: Sequence[Net]) -> tuple[list[Net], Net]:
    """Each reader's `valid`, and the writer's `ready`. Readers take a token in any order."""
    if len(readies) == 1:
        return [valid], readies[0]
    taken = [register(1, f"{name}_taken", 0) for _ in readies]
    done = [or_(flag, ready) for flag, ready in zip(taken, readies, strict=True)]
    all_done = all_of(done)
    for flag, each in zip(taken, done, strict=True):
        drive(flag, and_(each, not_(all_done)), valid)
    return [and_(valid, not_(flag)) for flag in taken], all_done


@interned
def _queue(width: int, depth: int) -> Module:
    """Each passes a token a cycle. Its `in_ready` is registered, unless it has just one place."""
    offer, is_taken = Offer(port("in_data", width), port("in_valid", 1)), port("out_ready", 1)
    memory = memory_for("tokens", width, depth)
    if depth > 2 and not memory.is_block:
        ready, head, valid = _ring(memory, offer, is_taken)
        data = read(memory, head)
    else:
        valid = register(1, "is_full", 0)
        has_room = or_(not_(valid), is_taken).named("has_room")
        if depth == 1:
            ready, data, is_next = has_room, delayed(offer.data, has_room, "token"), offer.valid
        elif depth == 2:
            has_spare = register(1, "has_spare", 0)
            ready, is_next = not_(has_spare), or_(has_spare, offer.valid)
            drive(has_spare, and_(is_next, not_(has_room)))
            spare = delayed(offer.data, ready, "spare")
            data = delayed(mux(has_spare, spare, offer.data), has_room, "token")
        else:
            memory.depth -= 1  # the block RAM's own register is the last place
            ready, head, is_next = _ring(memory, offer, has_room)
            data = read(memory, head, has_room).named("token")
        drive(valid, is_next, has_room)
    outputs = {"in_ready": ready, "out_data": data, "out_valid": valid}
    return Module(
        f"fifo_{depth}x{width}", f"A queue of depth {depth}.", (*offer, is_taken), outputs
    )


def _ring(memory: Memory, offer: Offer, is_taken: Net) -> tuple[Net, Net, Net]:
    """Whether it has room, the address of its first token, and whether it has one."""
    has_room, has_token = register(1, "not_full", 1), register(1, "not_empty", 0)
    push, pop = and_(offer.valid, has_room).named("push"), and_(is_taken, has_token).named("pop")
    head, tail = (register(memory.address_bits, name, 0) for name in ("head", "tail"))
    for pointer, moves in ((head, pop), (tail, push)):
        zero, one = constant(0, pointer.width), constant(1, pointer.width)
        drive(pointer, mux(equal(pointer, memory.depth - 1), zero, add(pointer, one)), moves)
    memory.write = tail, offer.data, push
    count, changes = register(memory.depth.bit_length(), "count", 0), xor(push, pop)
    one = constant(1, count.width)
    drive(count, mux(push, add(count, one), sub(count, one)), changes)
    drive(has_room, or_(pop, not_(equal(count, memory.depth - 1))), changes)
    drive(has_token, or_(push, not_(equal(count, 1))), changes)
    return has_room, head, has_token
