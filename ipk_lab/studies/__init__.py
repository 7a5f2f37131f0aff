"""Studies: several arms and seeds, run side by side and reported together."""
