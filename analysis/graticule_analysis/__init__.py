"""Saturation, the checks, and the IR."""
