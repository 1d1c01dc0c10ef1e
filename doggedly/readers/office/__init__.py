"""What word processors and slide programs save: their runs, numbers, equations and tables."""
