"""Stand-ins for tools that cannot be installed."""
