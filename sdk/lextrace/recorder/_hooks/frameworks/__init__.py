"""Names the runs, agents and tools of agent frameworks. Their model calls are seen on the wire."""
