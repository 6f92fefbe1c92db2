"""A small legal multi-agent system that shows how to adopt lextrace."""
