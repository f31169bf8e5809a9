"""From the arrays and frames that callers bring to what the core reads."""
