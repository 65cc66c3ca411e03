"""Compile-time evaluation, by the same interpreter that defines the language."""

from collections.abc import Sequence
from dataclasses import replace

from graticule_analysis.ir.interpreter import Budget, Program
from graticule_analysis.ir.model import Function
from graticule_analysis.ir.scalarize import scalarize
from graticule_analysis.lowering import functions
from graticule_analysis.lowering.emitter import attempt, required
from graticule_analysis.saturation import analysis
from graticule_analysis.saturation.results import Instance, bare_numbers
from graticule_language import limits
from graticule_language.algebra.polynomial import Polynomial
from graticule_language.diagnostics import Code, Diagnostic, DiagnosticError, has_errors
from graticule_language.elaborate.results import Constant, Evaluator
from graticule_language.hypergraph import Hypergraph, Vertex
from graticule_language.places import Declaration
from graticule_language.query import Database, query
from graticule_language.types import Number, is_known


class Interpreter(Evaluator):
    def constant(
        self, db: Database, part: Hypergraph, as_real: bool
    ) -> Constant | Diagnostic | None:
        body = analysis.analyse(db, part)
        if not body.is_typed or has_errors(body.findings.diagnostics):
            return None
        (result,) = part.body.results
        reals = body.demands.reals(reals=bare_numbers(body.raw_types[result]) if as_real else ())
        type_ = body.type_of(result, reals)
        return attempt(
            lambda: evaluated(
                db, functions.region_function(db, body, part.body, [type_], {}, reals)
            )
        )

    def polynomials(
        self, db: Database, part: Hypergraph, subject: Vertex
    ) -> tuple[Polynomial, ...] | Diagnostic | None:
        state = analysis.fixpoint(db, part)
        values, (result,) = state.around.values, part.body.results
        if not all(is_known(value.type) for value in values.values()):
            return None
        if subject not in values:
            return Diagnostic(Code.TYPE_MISMATCH, "a fact must speak of `self`", part.place(result))
        found = state.around.terms.polynomials(values[result].term, values[subject].term)
        if found is not None:
            return found
        return Diagnostic(
            Code.TYPE_MISMATCH,
            "a fact must be a polynomial equality in the coefficients of `self`, of modest size",
            part.place(result),
            hint="use sums and products, not calls, roots or quotients: "
            "`self * ~self == 1` rather than `norm(self) == 1`",
        )


@query
def constant_value(
    db: Database, declaration: Declaration, reals: frozenset[int]
) -> Constant | Diagnostic | None:
    return attempt(
        lambda: evaluated(db, required(functions.structured(db, Instance(declaration), reals)))
    )


def run_now(
    function: Function, program: Program, rows: Sequence[Sequence[Number]]
) -> tuple[Number, ...]:
    """Runs scalar code while compiling, where a failure is an error in the program's text."""
    try:
        return program.call(rows, Budget(limits.CONSTANT_STEPS))
    except DiagnosticError as error:
        diagnostic = replace(error.diagnostic, code=Code.TYPE_MISMATCH)
        if error.diagnostic.code is Code.LIMIT_EXCEEDED:
            message = f"working out this constant takes over {limits.CONSTANT_STEPS:,} steps"
            diagnostic = Diagnostic(Code.LIMIT_EXCEEDED, message, function.place)
        raise DiagnosticError(diagnostic) from None


def evaluated(db: Database, structured: Function) -> Constant:
    function = required(scalarize(db, structured, False))
    return Constant(structured.result, run_now(function, Program(function), ()))
