"""Navigation agents to compare with and to use as priors."""
