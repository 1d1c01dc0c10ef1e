"""Doggedly, a durable research agent. The public API is `doggedly.client`."""
