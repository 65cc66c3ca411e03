"""Resolves names and turns each declaration's syntax into its hypergraph."""
