"""Monitors against an offline web whose edits are known."""
