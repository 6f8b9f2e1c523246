"""`python -m benchmarks` races every feature against its peer. docs/performance.md has the method."""

import os

# Every side gets the BLAS kernel that suits the processor, no hidden threads, and cached bytecode.
for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PYTHONDONTWRITEBYTECODE"):
    os.environ.pop(name, None)
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
