"""Signatures, and the secrets that lextrace makes for itself."""
