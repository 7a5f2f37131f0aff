"""Decentralised distributed PPO for PointNav (Wijmans et al., 2020)."""
