"""What Doggedly keeps in SQL: runs, evidence, the ledger and indexed folders."""
