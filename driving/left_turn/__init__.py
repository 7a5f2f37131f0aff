"""The unprotected left turn."""
