"""What tests and benchmarks share: stand-ins for outside services, and real servers."""
