"""Studies: estimates, repeated on samples from a population, beside the truth."""
