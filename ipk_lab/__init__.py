"""The `ipk` command: configs, runs, evaluation and pictures."""

import os

# By default OpenMP's idle threads spin for milliseconds, and a busy machine all but stops.
os.environ.setdefault("GOMP_SPINCOUNT", "1000")
