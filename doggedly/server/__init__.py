"""The web app, the REST API and the MCP server: thin layers over `doggedly.client`."""
