"""Gets finished spans out of the process, to a file or a collector."""
