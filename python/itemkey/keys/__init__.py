"""Keys: scoring with them, showing them as tables, and storing them."""
