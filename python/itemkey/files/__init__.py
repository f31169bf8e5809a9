"""Read responses, answers and weights from the files that people have, and write tables."""

import lazy_loader

# Loaded on first use, so that importing `files.output` does not import pandas.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
