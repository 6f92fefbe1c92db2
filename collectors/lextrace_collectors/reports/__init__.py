"""Questions across traces: open problems, the integrity test, gaps in reception, CSV."""
