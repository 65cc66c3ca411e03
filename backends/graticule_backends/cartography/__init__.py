"""Learns what a chip is like, from its description, by measuring it, or from measured runs."""
