"""What is derived from the ledger and can be rebuilt: summaries, findings, search and sums."""
