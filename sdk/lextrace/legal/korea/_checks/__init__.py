"""One check to a file. `lextrace.legal.korea` lists them in the order in which they run."""
