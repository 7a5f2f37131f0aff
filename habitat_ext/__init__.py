"""Habitat's PointNav task: its files, a built-in simulator, metrics and maps."""

import gymnasium

gymnasium.register(
    "PointNav-v0",
    entry_point="habitat_ext.env:PointNavEnv",
    vector_entry_point="habitat_ext.vector_env:PointNavVectorEnv",
)
