"""Measure how far a prior deserves to be followed."""

from collections.abc import Sequence

import numpy as np

UNINFORMED_TRUST = 0.5  # returns have no scale, so alone they cannot tell a good prior from a bad
RECENT_EPISODES = 40
DOUBT = 5  # imagined ties, so that a few lucky episodes do not overthrow the prior


def earned_trust(scores: Sequence[float], unfinished: int) -> float:
    """The prior's mean score. Episodes count as failures until they end: those last longest."""
    return sum(scores) / (len(scores) + unfinished)


def lead(learner: Sequence[float], prior: Sequence[float]) -> float:
    """From -1 to 1: how much more often a learner's episode beats a prior's than loses to it."""
    if not learner or not prior:
        return 0.0
    return float(np.sign(np.subtract.outer(learner, prior)).mean(1).sum() / (len(learner) + DOUBT))


def current_trust(earned: float, learner: Sequence[float], prior: Sequence[float]) -> float:
    return earned * (1 - max(0.0, lead(learner[-RECENT_EPISODES:], prior)))
