"""Infers the type of every vertex of a hypergraph."""
