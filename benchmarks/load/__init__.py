"""Many runs at once, on real servers and workers."""
