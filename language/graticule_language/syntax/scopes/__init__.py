"""Walks a declaration's names, and tells its locals from what it takes from its module.

This needs no types and no other declaration, so it serves before elaboration and in broken code.
"""

from graticule_language.syntax.scopes.declarations import ScopeWalk
from graticule_language.syntax.scopes.hooks import Binder, Bound, Parts, Use

__all__ = ["Binder", "Bound", "Parts", "ScopeWalk", "Use"]
