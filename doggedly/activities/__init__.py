"""Each step of a run, as a Temporal activity."""
