"""Symbols, aggregates, and the values that branches and loops leave behind."""

from collections.abc import Hashable, Sequence
from fractions import Fraction

from graticule_analysis.checks.grades.arithmetic import common_algebra
from graticule_analysis.checks.grades.equations import facts_of
from graticule_analysis.checks.grades.singularities import Singularities
from graticule_analysis.checks.grades.term import (
    ANY_POSITION,
    NO_BLADES,
    ONLY_SCALAR,
    Equations,
    Op,
    Term,
    blades_of,
    operands_first,
)
from graticule_language.algebra.clifford import REALS, SCALAR
from graticule_language.query import Database
from graticule_language.types import UNKNOWN, Array, Form, Quantity, Struct, Tuple, Type

Position = int | Term


class Values(Singularities):
    def __init__(self, db: Database) -> None:
        super().__init__(db)
        # Stands for an index about which nothing is known, so for every element at once.
        self.any_position = self._term(Op.SYMBOL, (), ANY_POSITION, REALS, ONLY_SCALAR)
        self._items: dict[tuple[Term, Position, Type], Term] = {}
        self._followings: dict[Term, Term] = {}
        self._parents: dict[Term, tuple[Term, Position, Type]] = {}

    def symbol(self, key: Hashable, type: Type) -> Term:
        """A fresh value, of which the type's facts are assumed."""
        if is_aggregate(type):
            return self._term(Op.RECORD, (), (key, type))
        if not isinstance(type, Quantity):
            return self._term(Op.SYMBOL, (), key, REALS, ONLY_SCALAR)
        if not type.form.blades:
            return self.constant(type.form.algebra, {})
        return self._fresh(Op.SYMBOL, (), key, type)

    def ascribed(self, term: Term, type: Type) -> Term:
        """The same value, known from here on to have the type's blades and facts."""
        if is_aggregate(type):
            return self._term(Op.ASCRIBED, (term,), type)
        if not isinstance(type, Quantity):
            return term
        form = type.form
        blades = blades_of(form)
        algebra = term.algebra if form.is_real else form.algebra
        if not (equations := self._equations(form)):
            return self._assuming(term, algebra, blades, (), form.is_versor)
        in_unit = self.scale(term, 1 / type.unit.factor)
        known = self._assuming(in_unit, algebra, blades, equations, form.is_versor)
        return self.scale(known, type.unit.factor)

    def pack(self, items: Sequence[Term]) -> Term:
        return self._term(Op.PACK, tuple(items), None)

    def uniform(self, key: Hashable, element: Term) -> Term:
        """An array, each of whose elements is some value that `element` takes."""
        return self._term(Op.UNIFORM, (element,), key)

    def is_unit(self, term: Term) -> bool:
        """Whether `x * ~x` is provably 1."""
        square = self._times(term, self.reverse(term))
        return square.is_real and self._constants(square).get(SCALAR) == 1

    def updated(self, aggregate: Term, position: Position, new: Term) -> Term:
        return self._term(Op.UPDATED, (aggregate, new), self._plain(position))

    def choice(self, key: Hashable, type: Type, alternatives: Sequence[Term]) -> Term:
        """A fresh value that has whatever all the alternatives have."""
        distinct = tuple(dict.fromkeys(alternatives))
        if not distinct:
            return self.symbol(key, type)
        if len(distinct) == 1 and distinct[0].op is Op.CONSTANT:
            return distinct[0]
        if is_aggregate(type):
            return self._term(Op.CHOICE, distinct, key)
        blades = NO_BLADES.union(*(each.blades for each in distinct))
        if not blades:
            return self.constant(common_algebra(distinct), {})
        return self._term(Op.CHOICE, distinct, key, common_algebra(distinct), blades)

    def recurrence(self, key: Hashable, type: Type, initial: Term) -> Term:
        """A variable as a loop's round begins. Of its type, blades and facts are assumed."""
        if is_aggregate(type):
            return self._term(Op.RECURRENCE, (initial,), (key, type))
        quantity = type if isinstance(type, Quantity) else Quantity()
        in_unit = self.scale(initial, 1 / quantity.unit.factor)
        return self._fresh(Op.RECURRENCE, (in_unit,), key, quantity)

    def close(self, recurrence: Term, following: Term) -> None:
        """Says what the variable holds as the round ends."""
        if recurrence.op is Op.LINEAR:
            following = self.scale(following, 1 / Fraction(recurrence.data[0][2]))
        self._followings[unscaled(recurrence)] = following

    def following(self, variable: Term) -> Term | None:
        """What a recurrence becomes, unless its loop was never closed."""
        if variable not in self._parents:
            return self._followings.get(variable)
        parent, position, type_ = self._parents[variable]
        if (whole := self.following(parent)) is None:
            return None
        part = self.item(whole, position, type_)
        return self.scale(part, 1 / type_.unit.factor) if isinstance(type_, Quantity) else part

    def item(self, aggregate: Term, position: Position, type: Type) -> Term:
        """A field or an element."""
        position = self._plain(position)

        def sources(whole: Term) -> Sequence[Term]:
            if whole.op is Op.UPDATED:
                return () if whole.data == position else whole.operands[:1]
            return whole.operands if whole.op in (Op.CHOICE, Op.ASCRIBED) else ()

        def unknown(whole: Term) -> Sequence[Term]:
            return [each for each in sources(whole) if (each, position, type) not in self._items]

        if (aggregate, position, type) not in self._items:
            for whole in operands_first(aggregate, unknown):
                parts = [self._items[each, position, type] for each in sources(whole)]
                self._items[whole, position, type] = self._item(whole, position, type, parts)
        return self._items[aggregate, position, type]

    def _item(self, whole: Term, position: Position, type_: Type, parts: list[Term]) -> Term:
        """`parts` are the same item of the aggregates that this one was made from."""
        key = (whole, position)
        match whole.op:
            case Op.RECORD:
                parent, declared = whole.data
                return self.symbol((parent, position), item_type(declared, position) or type_)
            case Op.PACK if isinstance(position, int) and 0 <= position < len(whole.operands):
                return whole.operands[position]
            case Op.PACK | Op.UNIFORM:
                return self.choice(key, type_, whole.operands)
            case Op.CHOICE if parts:
                return self.choice(key, type_, parts)
            case Op.UPDATED if not parts:
                return whole.operands[1]
            case Op.UPDATED if isinstance(position, int) and isinstance(whole.data, int):
                return parts[0]
            case Op.UPDATED:
                return self.choice(key, type_, [*parts, whole.operands[1]])
            case Op.ASCRIBED if whole.data is not None:
                return self.ascribed(parts[0], item_type(whole.data, position) or UNKNOWN)
            case Op.RECURRENCE if not whole.blades:
                return self._recurring_item(whole, position, type_)
        return self.symbol(key, type_)

    def _recurring_item(self, whole: Term, position: Position, type_: Type) -> Term:
        if isinstance(position, Term) and position is not self.any_position:
            # The index may differ from round to round, so only what all elements keep is known.
            return self.choice(
                (whole, position), type_, [self.item(whole, self.any_position, type_)]
            )
        type_ = item_type(whole.data[1], position) or type_
        initial = self.item(whole.operands[0], position, type_)
        part = self.recurrence((whole, position), type_, initial)
        self._parents[unscaled(part)] = (whole, position, type_)
        return part

    def _plain(self, position: Position) -> Position:
        value = None if isinstance(position, int) else self.value(position)
        return int(value) if value is not None and value.denominator == 1 else position

    def _fresh(self, op: Op, operands: tuple[Term, ...], key: Hashable, type_: Quantity) -> Term:
        """The term itself is in the type's unit, which is where its facts hold."""
        form = type_.form
        blades = blades_of(form)
        given = self._equations(form)
        term = self._term(op, operands, key, form.algebra, blades, given, form.is_versor)
        return self.scale(term, type_.unit.factor)

    def _equations(self, form: Form) -> Equations:
        facts = facts_of(form)
        for fact in facts:
            self._ledger.facts[form.algebra, fact] = None
        return tuple([each for fact in facts for each in fact.polynomials])


def is_aggregate(type_: Type) -> bool:
    return isinstance(type_, Tuple | Struct | Array)


def item_type(type_: Type, position: Position) -> Type | None:
    match type_:
        case Array(element):
            return element
        case Tuple(items) | Struct(items=items) if isinstance(position, int):
            return items[position] if position < len(items) else None
    return None


def unscaled(fresh: Term) -> Term:
    """A symbol or a recurrence in its own unit."""
    return fresh.operands[0] if fresh.op is Op.LINEAR else fresh
