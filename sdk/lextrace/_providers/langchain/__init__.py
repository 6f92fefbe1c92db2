"""LangChain messages and chunks."""
