"""Research without a model: rules choose the next step and the quotes."""
