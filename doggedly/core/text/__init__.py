"""Words, sentences, passages and names in plain text."""
