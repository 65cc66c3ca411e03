"""Formatting."""

from graticule_server.features.feature import Feature

FEATURES: tuple[Feature, ...] = ()
