"""Follows the messages of an app, to notice when one changes and who changed it."""
