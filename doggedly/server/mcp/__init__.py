"""`doggedly mcp`. Names, docstrings and descriptions here are read by a model, as its prompt."""
