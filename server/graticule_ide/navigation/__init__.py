"""Definitions, the call hierarchy and rename."""
