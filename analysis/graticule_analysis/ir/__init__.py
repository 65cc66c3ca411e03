"""The IR at both levels, with its optimiser and interpreter."""
