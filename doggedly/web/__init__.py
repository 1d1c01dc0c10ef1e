"""The parts of fetching a page safely and politely."""
