"""Whether the nodes of a running network wait on each other for good."""

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import NamedTuple

from graticule_analysis.ir.interpreter import Receive, Send
from graticule_analysis.systems.network import Channel, Network
from graticule_backends.running.state import Node
from graticule_language.diagnostics import Code, Diagnostic, Label
from graticule_language.prose import listed

_WAITS_SHOWN = 8


class Wait(NamedTuple):
    node: Node
    event: Send | Receive
    other: Node

    @property
    def channel(self) -> Channel:
        return self.node.pipes[self.event.port].channel


def endless_waits(nodes: Sequence[Node]) -> list[Wait]:
    """A cycle of waits, or a `send` that an ended node will never take, or else nothing."""
    awaited = {node: node.awaited() for node in nodes}
    try:
        TopologicalSorter(awaited).prepare()
        pairs = [(node, each) for node in nodes for each in awaited[node] if each.has_ended][:1]
    except CycleError as error:
        pairs = list(pairwise(error.args[1][::-1]))
    return [Wait(node, node.waiting, other) for node, other in pairs if node.waiting]


def deadlock_of(network: Network, waits: Sequence[Wait]) -> Diagnostic:
    labels = tuple(Label(wait.event.place, _describe(wait)) for wait in waits[:_WAITS_SHOWN])
    parts = [label.message for label in labels]
    if len(waits) > _WAITS_SHOWN:
        parts.append(f"so on around a cycle of {len(waits):,} nodes")
    message = f"`{network.name}` deadlocks on this input: {listed(parts)}"
    return Diagnostic(Code.DEADLOCK, message, network.place, labels, _hint(waits))


def _hint(waits: Sequence[Wait]) -> str:
    node, _, other = waits[0]
    if other.has_ended:
        return f"make `{other.process.name}` receive all that `{node.process.name}` sends"
    if all(isinstance(wait.event, Receive) for wait in waits):
        return "no depth can help: make one of these nodes send before it receives"
    return "`graticule check` says whether deeper channels or another order of events cure it"


def _describe(wait: Wait) -> str:
    (node, event, other), channel = wait, wait.channel.name
    action = f"send on `{channel}` to" if isinstance(event, Send) else f"receive `{channel}` from"
    if wait.channel.barrier is not None:
        action = "pass a barrier with"
    ending = ", which has ended" if other.has_ended else ""
    return f"`{node.process.name}` waits to {action} `{other.process.name}`{ending}"
