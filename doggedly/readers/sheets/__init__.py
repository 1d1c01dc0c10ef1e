"""What spreadsheets of every format share: how values are shown, and where the tables are."""
