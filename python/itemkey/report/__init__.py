"""What the commands found, as text, as JSON and as a page."""
