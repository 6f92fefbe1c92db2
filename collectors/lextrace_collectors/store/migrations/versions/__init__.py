"""One file for each format, numbered in order. A released one is never edited."""
