"""Holds the `sitecustomize` module through which `lextrace run` enters a program."""
