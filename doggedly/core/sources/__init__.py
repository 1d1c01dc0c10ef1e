"""Which sources to read: those that a question names, links and references, and the best hits."""
