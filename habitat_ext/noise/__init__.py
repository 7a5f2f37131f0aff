"""The challenge's noise models for motion, depth and colour, with habitat-sim's figures."""
