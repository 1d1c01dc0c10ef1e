"""The record of each run: its status, steps, sources, facts and reports."""
