"""The embedded stack: a Temporal server and a worker, started on demand."""
