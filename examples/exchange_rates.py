"""A tool of your own, with made-up rates. With a model, try it as:

DOGGEDLY_PLUGINS=examples/exchange_rates.py doggedly research "What are 250 euros in crowns?"
"""

from typing import Literal

from doggedly.plugins import tool

Currency = Literal["EUR", "USD", "SEK"]
IN_EUROS = {"EUR": 1.0, "USD": 0.9, "SEK": 0.08}


@tool(timeout=5)
async def convert(amount: float, source: Currency, target: Currency) -> str:
    """Converts money at the rates of our own accounts."""
    converted = amount * IN_EUROS[source] / IN_EUROS[target]
    return f"At the rates of our accounts, {amount:,.2f} {source} is {converted:,.2f} {target}."
