"""Graticule's command line and Python API."""
