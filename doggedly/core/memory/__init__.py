"""The rules for reusing what earlier runs found."""
