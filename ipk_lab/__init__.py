"""The `ipk` command: configs, runs, evaluation and pictures."""
