"""Follows the client's own words into each prompt, and tells what became of them.

`words` splits a text, `copies` finds a statement's sentences in a prompt, `differences` names how
a copy differs by the rules in `grammar` and `figures`, `additions` finds what was put into a copy,
and `receipts` gives the verdict on a call.
"""
