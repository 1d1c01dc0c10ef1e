"""Exporting, importing and pruning what is kept from run to run."""
