"""Who and what: workspaces, people, API keys, agents, rules and picks."""
