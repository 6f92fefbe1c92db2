"""Turns pending evidence into summaries and findings, with statute comparisons and prices."""
