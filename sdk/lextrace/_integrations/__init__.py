"""Adapts the guards to the frameworks that they stand in."""
