"""How many people a key needs."""
