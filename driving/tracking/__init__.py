"""Path tracking and collision avoidance for a differential-drive robot."""
