"""What turns a learner of vectors into a navigator."""
