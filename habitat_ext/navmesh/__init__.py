"""The surface an agent can stand on: its files, its builder, and moves and paths across it."""
