"""Finds the tables of a page, by their rules or by the way in which their cells line up."""
