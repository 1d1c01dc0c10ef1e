"""Searching the web: what a backend is, the built-in ones, and how to find one by name."""
