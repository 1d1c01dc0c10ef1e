"""Measures research quality: whole runs over a suite of questions, scored and compared."""
