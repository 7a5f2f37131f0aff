"""Each kind of work that `benchmarks.peers` times, as we do it and as the peer does."""
