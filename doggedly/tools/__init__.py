"""What the agent can do: search, fetch, analyze and synthesize."""
