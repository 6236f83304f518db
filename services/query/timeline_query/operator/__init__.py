"""Routes about the whole installation."""
