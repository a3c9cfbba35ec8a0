"""Scores and their tables, without torch."""
