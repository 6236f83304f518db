"""Keeping what was withdrawn in force through a restore from backup."""
