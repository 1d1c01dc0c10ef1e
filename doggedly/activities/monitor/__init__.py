"""The activities of a monitor's check."""
