"""The feed as Parquet files."""

import os

# Importing NumPy would otherwise start threads, which keep an export from forking its workers.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
