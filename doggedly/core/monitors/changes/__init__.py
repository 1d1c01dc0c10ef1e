"""Rules that tell a change in what a source says from a change in how it says it."""
