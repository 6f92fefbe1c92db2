"""The lextrace server: receives spans, keeps them as evidence and checks them."""
