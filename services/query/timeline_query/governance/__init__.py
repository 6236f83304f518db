"""Retention policies, legal holds and erasure. The retention service does the removing."""
