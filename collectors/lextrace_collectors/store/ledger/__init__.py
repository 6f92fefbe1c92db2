"""What cannot be rebuilt: evidence, records, their chains, the queue, holds and erasure."""
