"""Each module here holds one backend of the same name."""
