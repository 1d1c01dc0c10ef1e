"""`Client.monitors`, and the Temporal Schedules behind it."""
