"""Domains as the `site:` operators that general search engines take."""

from doggedly.search.backend import SearchQuery


def with_sites(query: SearchQuery, longest: int) -> str:
    """Adds the `site:` operators that fit. The included domains go in together or not at all."""
    text, scope = query.text, query.scope
    included = " OR ".join(f"site:{domain}" for domain in scope.include_domains)
    if len(scope.include_domains) > 1:
        included = f"({included})"
    for operator in (included, *(f"-site:{domain}" for domain in scope.exclude_domains)):
        if operator and len(text) + len(operator) < longest:
            text += f" {operator}"
    return text
