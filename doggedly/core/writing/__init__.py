"""From a draft to the report."""
