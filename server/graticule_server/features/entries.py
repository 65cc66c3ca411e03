"""What can be built, run or tested."""

from graticule_server.features.feature import Feature

FEATURES: tuple[Feature, ...] = ()
