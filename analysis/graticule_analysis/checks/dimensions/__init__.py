"""Dimensions: elimination finds the most general units, and Z3 confirms each verdict."""
