"""Seeded textures that tile: plaster, planks, tiles, bricks, stripes and fabric."""

import colorsys

import numpy as np
from PIL import Image

SIDE = 128
# The number of cells across and down, and the width of the joint between them in texels.
_PATTERNS = [
    (1, 1, 0),
    (1, 8, 1),
    (8, 1, 1),
    (4, 4, 2),
    (2, 2, 1),
    (4, 8, 2),
    (16, 1, 0),
    (32, 32, 0),
]


def random_texture(random: np.random.Generator) -> Image.Image:
    across, down, joint = _PATTERNS[random.integers(len(_PATTERNS))]
    row, column = np.indices((SIDE, SIDE))
    cell_height, cell_width = SIDE // down, SIDE // across
    if random.random() < 0.5:  # staggered, like brickwork
        column = (column + row // cell_height % 2 * cell_width // 2) % SIDE
    shade = (
        1
        + random.normal(0, random.uniform(0.02, 0.15), (down, across))[
            row // cell_height, column // cell_width
        ]
    )
    shade[(row % cell_height < joint) | (column % cell_width < joint)] *= random.uniform(0.5, 1.3)
    frequency = np.hypot(*np.meshgrid(np.fft.rfftfreq(SIDE), np.fft.fftfreq(SIDE)))
    grain = np.fft.irfft2(np.fft.rfft2(random.normal(size=(SIDE, SIDE))) / (frequency + 0.03))
    shade += grain / grain.std() * random.uniform(0.01, 0.08)
    colour = colorsys.hsv_to_rgb(random.random(), random.beta(1.2, 2.5), random.uniform(0.15, 0.95))
    return Image.fromarray((shade[..., None] * colour * 255).clip(0, 255).astype(np.uint8))
