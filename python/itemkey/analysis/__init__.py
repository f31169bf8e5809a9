"""What a test developer looks at beside the key: its items, its length and its rivals."""
