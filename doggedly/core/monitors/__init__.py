"""A monitor's types, and the rules that say what changed."""
