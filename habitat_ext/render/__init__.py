"""Unlit RGB and depth images of a textured mesh, drawn on the CPU eight pixels at a time."""
