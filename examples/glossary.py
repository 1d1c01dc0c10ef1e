"""A tool of your own: a lookup that returns documents with their text.

DOGGEDLY_PLUGINS=examples/glossary.py doggedly research "What is a neap tide?" --search glossary
"""

from doggedly.plugins import Hit, SearchContext, SearchQuery, search_backend

# Yours would ask a database, or a service through `context.http`.
ENTRIES = {
    "neap": "A neap tide is the weakest tide of the month, when sun and moon pull at right angles.",
    "spring": "A spring tide is the strongest tide of the month, when sun and moon are in line.",
    "slack": "Slack water is the short time between two tides when no current runs.",
}


@search_backend(description="Definitions of terms about tides; takes the term.")
async def glossary(query: SearchQuery, context: SearchContext) -> list[Hit]:
    return [
        Hit(url=f"glossary:{term}", title=f"Glossary: {term}", text=definition)
        for term, definition in ENTRIES.items()
        if term in query.text.lower()
    ]
