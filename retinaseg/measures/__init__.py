"""Numbers from findings, without torch."""
