"""The built-in tool: SQL over the CSV files and spreadsheets among a run's sources."""
