"""Anthropic Messages, served directly or through Vertex AI and Bedrock."""
