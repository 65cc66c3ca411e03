"""Exact blade sets and `where` facts: numbers suggest what holds, and Z3 checks each proof."""

from graticule_analysis.checks.grades.fitting import Misfit
from graticule_analysis.checks.grades.term import Term
from graticule_analysis.checks.grades.terms import Terms

__all__ = ["Misfit", "Term", "Terms"]
