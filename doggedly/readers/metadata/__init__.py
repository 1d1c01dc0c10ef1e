"""Finds a document's title, authors, date, venue and DOI, or leaves them unknown."""
