"""The dataset: a call's data, with all that is declared, inferred and found of them."""
