"""Every setting, declared once with its default and help.

A field is both a flag (`--quiet-seconds`) and an environment variable (`LEXTRACE_QUIET_SECONDS`).
"""
