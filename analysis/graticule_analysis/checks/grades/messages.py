"""Words for a value whose blades or facts do not fit a type."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction

from graticule_analysis.checks.dimensions.elimination import Solution
from graticule_analysis.checks.dimensions.equations import Side
from graticule_analysis.checks.grades.fitting import Misfit
from graticule_analysis.checks.grades.fixes import is_unit_norm, projections, remedies
from graticule_analysis.checks.grades.term import Term
from graticule_analysis.checks.grades.terms import Terms
from graticule_analysis.checks.wording import Wording
from graticule_language.algebra.clifford import Algebra, Blade, grade, in_storage_order
from graticule_language.diagnostics import Code, Diagnostic, Fix, Label, Severity
from graticule_language.display import describe_grades, show_blades
from graticule_language.hypergraph import Expectation, Rule, Vertex
from graticule_language.places import Declaration
from graticule_language.prose import listed
from graticule_language.types import Array, Bare, Form, Quantity, Struct, Tuple, Type

_TERMS_SHOWN = 16


@dataclass(frozen=True)
class Misfits:
    words: Wording
    terms: Terms
    solution: Solution
    types: Mapping[Vertex, Type]

    def check(self, side: Side, term: Term, expectation: Expectation) -> list[Diagnostic]:
        graph = self.words.graph
        is_assumed = graph.edges[graph.source_of(side.vertex)].rule is Rule.ASSUME
        misfit = self.terms.fit(term, side.type, expectation.type, not is_assumed)
        if misfit is None:
            return []
        describe = self._wrong_grade if misfit.kind == "grade" else self._unproved
        diagnostic = describe(side, expectation, misfit)
        labels = list(diagnostic.labels)
        if expectation.place:
            labels.insert(1, Label(expectation.place, f"{self._show(misfit.expected)} is expected"))
        diagnostic = replace(diagnostic, labels=tuple(labels))
        if not misfit.decided:
            diagnostic = replace(diagnostic, code=Code.UNDECIDED, severity=Severity.WARNING)
        return [diagnostic]

    def _wrong_grade(self, side: Side, expectation: Expectation, misfit: Misfit) -> Diagnostic:
        allowed = misfit.expected.form.blades or (0,)
        algebra = (misfit.expected if misfit.actual.form.is_real else misfit.actual).form.algebra
        present = {*misfit.extra, *set(misfit.actual.form.blades).intersection(allowed)}
        if {grade(each) for each in misfit.extra}.isdisjoint(map(grade, allowed)):
            has, wanted = describe_grades(present), describe_grades(allowed)
        else:
            has = show_blades(algebra, in_storage_order(present))
            wanted = f"only {show_blades(algebra, allowed)}"
        subject = side.name(self.words)
        message = f"{expectation.role} must be {self._show(misfit.expected)}, with {wanted}, but "
        if misfit.decided:
            message += f"{subject} has {has}"
        else:
            extra = show_blades(algebra, misfit.extra)
            message += f"within the budget there is no verdict on whether {subject} has {extra}"
        found = replace(misfit.actual, form=Form.of(algebra, present), bounds=None)
        blamed = (key for key in misfit.blamed if isinstance(key, int) and key != side.vertex)
        place = self.words.graph.place
        labels = [Label(place(side.vertex), f"{self._show(found)}, with {has}")]
        labels += [Label(place(key), f"from this {self._show(self.types[key])}") for key in blamed]
        return Diagnostic(
            Code.GRADE_MISMATCH,
            message,
            place(side.vertex),
            tuple(labels),
            self._grade_hint(present, allowed, algebra),
            tuple(self._grade_fixes(side, expectation, misfit, found)),
        )

    def _grade_hint(self, present: set[Blade], allowed: Iterable[Blade], algebra: Algebra) -> str:
        if not present.isdisjoint(allowed):
            return "widen the type, or keep only the part you want with `grade(x, k)`"
        if {algebra.size - grade(each) for each in present} == set(map(grade, allowed)):
            return "the grades are complementary: `dual(x)` turns one into the other"
        return "`^` adds grades, `|` takes their difference, and `*` can give both"

    def _grade_fixes(
        self, side: Side, expectation: Expectation, misfit: Misfit, found: Quantity
    ) -> Iterator[Fix]:
        if side.subject or not isinstance(side.type, Quantity | Bare):
            return
        if expectation.editable and expectation.place:
            written = self._show(replace(found, unit=misfit.expected.unit))
            yield Fix.replacing(f"Change the type to `{written}`", expectation.place, written)
        yield from projections(self.words, side.vertex, found.form, misfit.expected.form)

    def _unproved(self, side: Side, expectation: Expectation, misfit: Misfit) -> Diagnostic:
        assert misfit.fact is not None
        subject = side.name(self.words)
        message = f"{expectation.role} must satisfy `{misfit.fact.text}`, "
        if misfit.decided:
            algebra = misfit.expected.form.algebra
            message += f"but {subject} can be {self._value(algebra, misfit.found)}"
            inputs = [
                f"{name} = {self._value(of, coefficients)}"
                for key, of, coefficients in misfit.counterexample
                if (name := self._input_name(key)) and f"`{name}`" != subject
            ]
            message += f", when {listed(inputs)}" if inputs else ""
        else:
            message += f"and for {subject} neither a proof nor a counterexample was found"
        hint = "`assume(x)` takes the fact on trust"
        if is_unit_norm(misfit.fact):
            hint = f"`normalize(x)` makes it true, and {hint}"
        is_rewritable = not side.subject and isinstance(side.type, Quantity | Bare)
        found = misfit.actual.form
        fixes = remedies(self.words, side.vertex, misfit.fact, found) if is_rewritable else ()
        place = self.words.graph.place(side.vertex)
        label = Label(place, f"`{misfit.fact.text}` is not proved of this")
        return Diagnostic(Code.UNPROVED_FACT, message, place, (label,), hint, tuple(fixes))

    def _input_name(self, key: Hashable) -> str | None:
        named = self._input(key)
        return named[0] if named else None

    def _input(self, key: Hashable) -> tuple[str, Type | None] | None:
        """The source text of a symbol, or of an item of one, and its type."""
        match key:
            case Declaration():
                return key.name, None
            case int() if self.words.graph.edges[key].rule not in (Rule.CARRY, Rule.EXIT):
                return self.words.quote(key).strip("`"), self.types[key]
            case (parent, position) if outer := self._input(parent):
                match outer[1], position:
                    case Struct(names=names, items=items), int():
                        return f"{outer[0]}.{names[position]}", items[position]
                    case Tuple(items), int():
                        return f"{outer[0]}[{position}]", items[position]
                    case Array(element), _:
                        shown = position if isinstance(position, int) else "…"
                        return f"{outer[0]}[{shown}]", element
        return None

    def _value(self, algebra: Algebra, coefficients: Iterable[tuple[Blade, Fraction]]) -> str:
        values = dict(coefficients)
        terms = []
        for blade in in_storage_order(values):
            if value := values[blade]:
                size = str(abs(value)) if value.denominator <= 1000 else f"{abs(float(value)):.6g}"
                name = algebra.blade_name(blade)
                term = size if not blade else name if size == "1" else f"{size}*{name}"
                terms.append(f"{'-' if value < 0 else '+'} {term}")
        if len(terms) > _TERMS_SHOWN:
            terms[_TERMS_SHOWN:] = ["+ …"]
        written = " ".join(terms) or "+ 0"
        return written[2:] if written.startswith("+") else f"-{written[2:]}"

    def _show(self, type_: Type) -> str:
        if isinstance(type_, Quantity):
            type_ = replace(type_, unit=self.solution.apply(type_.unit))
        return self.words.type(type_)
