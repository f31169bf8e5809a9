"""Read responses, answers and weights from the files that people have, and write tables."""

import lazy_loader

# Each reader loads on first use, so that importing one of them does not load the rest.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
