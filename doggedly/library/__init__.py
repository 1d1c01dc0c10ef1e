"""The user's own files and feeds: indexing and searching them."""
