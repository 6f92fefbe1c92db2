"""Who is let in: sign-in, roles, the origin check and the log of views."""
