"""The SQL database: its tables, the record of each run, and the bill."""
