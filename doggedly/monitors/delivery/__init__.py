"""Sends a monitor's notices to webhooks, e-mail and files."""
