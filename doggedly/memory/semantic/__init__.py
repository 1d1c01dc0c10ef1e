"""Remembered facts, and the search over their words and vectors."""
