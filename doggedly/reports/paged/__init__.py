"""The formats that are laid out on pages: PDF and Word."""
