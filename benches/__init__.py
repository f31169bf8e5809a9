"""Benchmarks. Importing this first lets NumPy's BLAS choose its best kernel.

All rivals get `OMP_NUM_THREADS` threads, or every core. To hold NumPy to an older processor's
kernel, as `ITEMKEY_SIMD` does for itemkey, name it in `BENCH_BLAS_KERNEL`.
"""

import os
import sys

# Once NumPy has chosen, a change would only make this process's children round differently from it.
if "numpy" not in sys.modules:
    for name in "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "OPENBLAS_NUM_THREADS":
        os.environ.pop(name, None)
    if "BENCH_BLAS_KERNEL" in os.environ:
        os.environ["OPENBLAS_CORETYPE"] = os.environ["BENCH_BLAS_KERNEL"]
