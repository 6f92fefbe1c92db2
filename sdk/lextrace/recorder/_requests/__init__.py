"""One client's request as one trace: its root, its functions, its question and its answer."""
