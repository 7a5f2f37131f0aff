"""Bootstrap confidence intervals."""

from typing import Any

import numpy as np

RESAMPLES = 2000


def interval(values: Any) -> list[float]:
    """The mean's 95 % interval. Of a table of seeds by episodes, both are resampled."""
    table, random = np.atleast_2d(values), np.random.default_rng(0)
    seeds, episodes = (
        random.multinomial(count, np.full(count, 1 / count), RESAMPLES) / count
        for count in table.shape
    )
    return np.percentile((seeds @ table * episodes).sum(1), [2.5, 97.5]).tolist()
