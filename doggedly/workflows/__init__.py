"""Deterministic orchestration. `loop.py` holds the research loop."""
