"""The built-in renderer on a GPU, through numba-cuda: a ray for each pixel."""
