"""Facts across sources: which are confirmed, which are disputed, and how far each is trusted."""
