"""The tools of the MCP servers in `DOGGEDLY_MCP_CONFIG`."""
