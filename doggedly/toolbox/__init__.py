"""The tools that a model can call: the user's functions, MCP servers, and a query over sheets."""
