"""The `lextrace` command."""
