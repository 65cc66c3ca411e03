"""Bounds the checking that one declaration causes in untyped and generic functions.

Each instance lists those that it needs in turn, so the count depends only on the program, and not
on what has been checked before.
"""

from collections import Counter
from enum import Enum, auto

from graticule_analysis.saturation.results import Instance, Signature, SizedInstances
from graticule_language import limits
from graticule_language.diagnostics import Code, Diagnostic
from graticule_language.hypergraph import Size
from graticule_language.places import Declaration, Place
from graticule_language.types import Array, Bare, Bool, Int, Quantity, Tuple, Type

_FEW_ARGUMENTS = 3


class Purpose(Enum):
    """Of saturating a body."""

    ALONE = auto()
    CALLED = auto()  # to check it for a caller's arguments
    SKIMMED = auto()  # only to see which instances it calls


class Instantiations:
    def __init__(self, purpose: Purpose) -> None:
        self.purpose = purpose
        self.excess: Diagnostic | None = None
        self.is_past_limit = False  # here, or in a function that has reported it
        self._direct: set[tuple[Instance, int]] = set()
        self._counted: set[tuple[Instance, int]] = set()  # those that can outgrow the source
        self._parts: Counter[Declaration] = Counter()

    @property
    def needed(self) -> SizedInstances:
        return frozenset(self._direct | self._counted)

    def want(self, instance: Instance, call: Place) -> None:
        """Before it is checked: one that the caller must refuse would be the dearest of all."""
        if _may_multiply(instance):
            parts = sum(map(_parts, (*instance.arguments, *instance.generics)))
            self._direct.add((instance, parts))
            if self.purpose is Purpose.CALLED:
                self._count(frozenset([(instance, parts)]), call)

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
            self.refuse(min(over), call)

    def refuse(self, function: Declaration, call: Place) -> None:
        self.is_past_limit = True
        self.excess = Diagnostic(
            Code.LIMIT_EXCEEDED,
            f"with this call, `{function.name}` has to be checked for too many argument "
            f"types: together they have over {limits.INSTANCE_PARTS:,} parts",
            call,
            hint="state the parameter types of a function on the way to it",
        )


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
