"""Clifford algebras, and the polynomials that their products expand to."""
