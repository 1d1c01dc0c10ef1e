"""The REST API. Each route is one call of the client."""
