"""Symbols, semantic tokens, folding and selection ranges."""

from graticule_server.features.feature import Feature

FEATURES: tuple[Feature, ...] = ()
