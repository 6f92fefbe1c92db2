"""The plain values that every other layer speaks in: spans, traces, findings and coverage."""
