"""Decides which instances of a design are its tiles."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from graticule_backends.cartography.verilog.contents import Inventory, is_recurring
from graticule_backends.cartography.verilog.design import Member, Symbol, is_module, members
from graticule_backends.errors import UsageError

_LEAST_SHARE = 0.1  # of a design's logic, for a repeated module to be taken as its tile


@dataclass
class Hierarchy:
    tiles: list[list[Member]] = field(default_factory=list)  # each is one or more instances
    others: list[Member] = field(default_factory=list)  # the instances between and beside them
    containers: list[Symbol] = field(default_factory=list)  # the top, and what lies on the way down


def divide(top: Symbol, inventory: Inventory, named: Sequence[str]) -> Hierarchy:
    """`named` are the tiles' modules, if the user knows them."""
    present = {each.definition.name for each in _below(top)}
    for name in named:
        if name not in present:
            raise UsageError(f"`{top.name}` holds no instance of a module `{name}`")
    modules = set(named or _guess(top, inventory))
    if not modules:
        return Hierarchy([[Member(top, (), "")]])
    found = Hierarchy()
    _open(Member(top, (), ""), modules, found)
    # What a turn of a generate loop makes beside its one tile belongs to that tile.
    turns = Counter(tile[0].turn for tile in found.tiles)
    homes = {x[0].turn: x for x in found.tiles if x[0].turn and turns[x[0].turn] == 1}
    for other in found.others if not named else ():
        homes.get(other.turn, []).append(other)
    found.others = [each for each in found.others if named or each.turn not in homes]
    return found


def _open(container: Member, modules: Collection[str], found: Hierarchy) -> None:
    found.containers.append(container.symbol)
    for member in members(container.symbol.body, container.indices):
        if not is_module(member.symbol):
            continue
        if member.symbol.definition.name in modules:
            found.tiles.append([member])
        elif any(each.definition.name in modules for each in _below(member.symbol)):
            _open(member, modules, found)
        else:
            found.others.append(member)


def _children(instance: Symbol) -> list[Symbol]:
    return [symbol for symbol, _, _ in members(instance.body) if is_module(symbol)]


def _below(instance: Symbol) -> Iterator[Symbol]:
    for child in _children(instance):
        yield child
        yield from _below(child)


def _guess(parent: Symbol, inventory: Inventory) -> list[str]:
    """The outermost repeated module with the most logic, and any with the same ports."""
    children = _children(parent)
    if not children:
        return []
    sizes: Counter[str] = Counter()
    for child in children:
        sizes[child.definition.name] += inventory.of(child).size
    likeness = Counter(map(_ports, children))
    least = _LEAST_SHARE * sizes.total()
    repeated = [
        x for x in children if likeness[_ports(x)] > 1 and sizes[x.definition.name] >= least
    ]
    chosen = max(repeated or children, key=lambda child: sizes[child.definition.name])
    if not repeated:
        inner = _guess(chosen, inventory) if len(children) == 1 or _is_row(chosen) else []
        return inner or list(sizes)
    if _is_row(chosen):
        return _guess(chosen, inventory)
    return [child.definition.name for child in children if _ports(child) == _ports(chosen)]


def _ports(instance: Symbol) -> tuple[str, ...]:
    return tuple(port.name for port in instance.body.portList)


def _is_row(instance: Symbol) -> bool:
    """Whether it does nothing but wire up several like instances."""
    children = _children(instance)
    has_logic = any(is_recurring(symbol) for symbol, _, _ in members(instance.body))
    return len(children) > 1 and len(set(map(_ports, children))) == 1 and not has_logic
