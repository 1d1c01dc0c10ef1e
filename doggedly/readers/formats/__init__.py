"""One module a format, found by itself. Each defines `FORMAT`."""
