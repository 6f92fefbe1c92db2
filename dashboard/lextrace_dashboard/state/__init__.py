"""What a view depends on: its URL, its period, its viewer and the store."""
