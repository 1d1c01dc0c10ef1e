"""Deterministic orchestration. `loop.py` holds the research loop.

A module here calls the activities in the module of the same name under `activities/`.
"""
