"""What pages are built from. All text from traces reaches the screen through `safe`."""
