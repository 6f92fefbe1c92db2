"""Recordings that `lextrace demo` loads, and the system that makes them."""
