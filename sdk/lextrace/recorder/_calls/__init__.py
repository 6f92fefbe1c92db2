"""Model and tool calls: what was sent, what came back, and the step that records them."""
