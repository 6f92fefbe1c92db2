"""Statutes and decisions kept in local folders."""
