"""One module for each group of commands, with a `TITLE` and its `COMMANDS` by name."""
