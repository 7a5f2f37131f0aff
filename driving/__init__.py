"""Two driving tasks: an unprotected left turn in SUMO's traffic, and tracking among obstacles."""

import gymnasium

gymnasium.register(
    "LeftTurn-v0",
    entry_point="driving.left_turn.env:LeftTurnEnv",
    vector_entry_point="driving.left_turn.env:make_vector_env",
)
gymnasium.register(
    "Tracking-v0",
    entry_point="driving.tracking.env:TrackingEnv",
    vector_entry_point="driving.tracking.env:TrackingVectorEnv",
)
