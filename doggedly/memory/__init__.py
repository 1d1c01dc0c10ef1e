"""What later runs reuse: earlier runs, their facts, and which searches worked."""
