"""Splits a file into declarations and parses each on its own."""
