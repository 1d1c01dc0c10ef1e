"""A monitor's workflows. Each module calls the activities of the same name."""
