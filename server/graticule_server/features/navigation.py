"""Definitions, references, rename and the call hierarchy."""

from graticule_server.features.feature import Feature

FEATURES: tuple[Feature, ...] = ()
