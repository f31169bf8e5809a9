"""Builders: ways to make a key from a sample."""
