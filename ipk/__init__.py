"""Learning with a fuzzy prior, free of any task."""
