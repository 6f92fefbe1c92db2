"""Guards and a recorder for legal agents."""
