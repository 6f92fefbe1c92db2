"""OpenAI: Chat Completions, which many other servers imitate, and Responses."""
