"""`python -m tests.record_noise` stores the means and spreads of habitat-sim's noise."""

import json
import math
from pathlib import Path

import numpy as np

RECORDING = Path(__file__).parent / "recordings" / "noise.json"
MOVES = {"forward": (0.25, 0.0), "left": (0.0, math.radians(30)), "right": (0.0, -math.radians(30))}
DEPTHS, GREYS, SIZE = (0.5, 2.0, 6.0), (5, 128, 240), (360, 640)


def moments(samples):
    return samples.mean(0, dtype=float).tolist(), samples.std(0, dtype=float).tolist()


def flat_view(metres, grey):
    return np.full(SIZE, metres, np.float32), np.full((*SIZE, 3), grey, np.uint8)


def habitats_noise():
    """Depth is without the distortion table, which is not ours to ship."""
    from habitat_sim.sensors.noise_models import GaussianNoiseModel, RedwoodDepthNoiseModel

    from habitat_ext.habitat_worker import Stage
    from habitat_ext.task import Task

    stage, keys = Stage(), np.arange(20_000)
    stage._task = Task(turn_angle=30, motion_noise=0.5)
    depth, rgb = RedwoodDepthNoiseModel(), GaussianNoiseModel(intensity_constant=0.1)
    depth._impl.model[:] = 1
    motions = {
        name: stage.noisy_motions(*np.tile(move, (len(keys), 1)).T, keys)
        for name, move in MOVES.items()
    }
    return {
        "motion": {name: moments(np.array(samples)) for name, samples in motions.items()},
        "depth": {each: moments(depth(flat_view(each, 0)[0]).reshape(-1)) for each in DEPTHS},
        "rgb": {each: moments(rgb(flat_view(1, each)[1]).reshape(-1)) for each in GREYS},
    }


if __name__ == "__main__":
    RECORDING.write_text(json.dumps(habitats_noise(), indent=1) + "\n")
