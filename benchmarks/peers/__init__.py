"""Doggedly and gpt-researcher, in turn, against the same stand-ins. See docs/benchmarks.md."""
