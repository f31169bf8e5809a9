"""Build tests from data, and say honestly how well they will work on new people.

responses --builder--> key --score--> scores
estimate = a builder, rerun on parts of one sample
study    = estimates, repeated on samples from a population, beside the truth
"""

import lazy_loader

# The stub beside this file lists the public names. Each loads when first used, because
# scikit-learn and pandas take a second to import.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
