"""Bounds the checking that one declaration causes in untyped and generic functions.

Each instance lists those that it needs in turn, so the count depends only on the program, and not
on what has been checked before.
"""

from collections import Counter
from collections.abc import Iterator
from operator import itemgetter

from graticule_analysis.saturation.results import Instance, Signature, SizedInstances
from graticule_language import limits
from graticule_language.diagnostics import Code, Diagnostic
from graticule_language.elaborate.declarations import definition, elaborate
from graticule_language.elaborate.results import Header
from graticule_language.hypergraph import Rule, Size
from graticule_language.places import Declaration, Place
from graticule_language.query import Database
from graticule_language.types import Array, Bare, Bool, Int, Quantity, Tuple, Type

_FEW_ARGUMENTS = 3
_LONG_DOUBLING = 128  # instances of one function, after which their growth is taken to go on
_SAMPLE = 4


class Instantiations:
    def __init__(self, is_called: bool) -> None:
        self.is_called = is_called  # the body is checked for a caller's arguments, not on its own
        self.excess: Diagnostic | None = None
        self.is_past_limit = False  # here, or in a function that has reported it
        self._direct: set[tuple[Instance, int]] = set()
        self._counted: set[tuple[Instance, int]] = set()  # those that can outgrow the source
        self._parts: Counter[Declaration] = Counter()

    @property
    def needed(self) -> SizedInstances:
        return frozenset(self._direct | self._counted)

    def admits(self, db: Database, instance: Instance, call: Place) -> bool:
        """Whether to check it. One that is seen to pass the limit would be the dearest of all."""
        if _may_multiply(instance):
            parts = sum(map(_parts, (*instance.arguments, *instance.generics)))
            self._direct.add((instance, parts))
            if self.is_called:
                self._count(frozenset([(instance, parts)]), call)
            elif instance.generics and (doubled := _foreseen_excess(db, instance)):
                self._refuse(doubled, call)
        return self.excess is None

    def add(self, signature: Signature, call: Place) -> None:
        self.is_past_limit |= signature.is_past_limit
        self._count(signature.instances, call)

    def _count(self, instances: SizedInstances, call: Place) -> None:
        fresh = instances - self._counted
        self._counted |= fresh
        for each, parts in fresh:
            self._parts[each.declaration] += parts
        grown = {each.declaration for each, _ in fresh}
        if over := [each for each in grown if self._parts[each] > limits.INSTANCE_PARTS]:
            self._refuse(min(over), call)

    def _refuse(self, function: Declaration, call: Place) -> None:
        self.is_past_limit = True
        self.excess = Diagnostic(
            Code.LIMIT_EXCEEDED,
            f"with this call, `{function.name}` has to be checked for too many argument "
            f"types: together they have over {limits.INSTANCE_PARTS:,} parts",
            call,
            hint="state the parameter types of a function on the way to it",
        )


def _foreseen_excess(db: Database, root: Instance) -> Declaration | None:
    """Follows the sizes that calls give by name, for as long as their number doubles."""
    level, weight = [root], 1
    while True:
        called = dict.fromkeys(each for caller in level for each in _sized_callees(db, caller))
        function, count = max(
            Counter(each.declaration for each in called).items(),
            key=itemgetter(1),
            default=(root.declaration, 0),
        )
        if count < 2 * len(level):
            return None
        if count * weight > limits.INSTANCE_PARTS:
            return function
        level = [each for each in called if each.declaration == function]
        if count >= _LONG_DOUBLING:
            level, weight = level[:_SAMPLE], weight * (count // _SAMPLE)


def _sized_callees(db: Database, caller: Instance) -> Iterator[Instance]:
    """Those whose generic arguments are all given by name."""
    for _, edge in elaborate(db, caller.declaration, caller.generics).graph.with_rule(Rule.CALL):
        sizes = dict(edge.detail.sizes)
        header = definition(db, edge.detail.declaration) if sizes else None
        if isinstance(header, Header) and len(sizes) == len(header.generics):
            generics = tuple(sizes[name] for name, _ in header.generics)
            yield Instance(edge.detail.declaration, (), generics)


def _may_multiply(instance: Instance) -> bool:
    """A few plain numbers have few combinations, and long chains of such calls are common."""
    arguments = instance.arguments
    are_plain = all(
        isinstance(each, Bare | Bool | Int) or (isinstance(each, Quantity) and each.form.is_real)
        for each in arguments
    )
    return bool(instance.generics) or len(arguments) > _FEW_ARGUMENTS or not are_plain


def _parts(given: Type | Size) -> int:
    match given:
        case Tuple(items):
            return 1 + sum(map(_parts, items))
        case Array(element):
            return 1 + _parts(element)
    return 1
