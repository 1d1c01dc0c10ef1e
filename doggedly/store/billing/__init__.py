"""Paid calls: the ledger that guards them, their rate limits, and what they cost."""
