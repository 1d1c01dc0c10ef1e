"""One module a format, found by itself. Each defines `FORMAT` and imports its parser lazily."""
