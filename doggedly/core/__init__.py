"""Types and pure rules: no I/O, no Temporal."""
