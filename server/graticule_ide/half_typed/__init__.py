"""Makes sense of the declaration that is being typed, for completion and signature help."""
