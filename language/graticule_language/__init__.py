"""From source text to one hypergraph a declaration."""
