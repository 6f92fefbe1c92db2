"""Reads citations out of Korean text."""
