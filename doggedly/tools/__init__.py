"""What the agent can do: search, fetch, analyse and synthesize."""
