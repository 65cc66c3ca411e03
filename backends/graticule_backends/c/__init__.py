"""Portable C99 from the scalar IR, and the header that it shares with the `cpu` object."""
