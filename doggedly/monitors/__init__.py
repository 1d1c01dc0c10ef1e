"""Stored monitors, their checks, and the delivery of their notices."""
