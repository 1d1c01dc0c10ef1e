"""The SQL schema. A change here needs a migration: see scripts/new-migration."""
