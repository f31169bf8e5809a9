"""Estimates: a builder, rerun on parts of one sample."""
