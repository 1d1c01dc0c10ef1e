"""What the workflow holds of a run, and what it sends to activities. Replay depends on it."""
