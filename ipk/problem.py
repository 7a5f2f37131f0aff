"""All that a learner knows of its task: two sizes, and optional hints about the vectors."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from ipk.replay import Transitions


@dataclass(frozen=True)
class Lottery:
    """For a task that executes one of a few actions, drawn with odds that the learner sets.

    The critic then values each of the few and takes the expectation, and the model predicts the
    effect of the one drawn, so neither has to average the draw's noise away.
    """

    actions: Tensor  # (choices, action size); each has probability 1 of being itself
    probabilities: Callable[[Tensor], Tensor]

    def draw(self, action: Tensor) -> Tensor:
        return self.actions.to(action.device)[
            torch.multinomial(self.probabilities(action), 1)[:, 0]
        ]


@dataclass(frozen=True)
class Problem:
    """Actions lie in [-1, 1].

    Attributes:
        score: Names an episode's result in [0, 1], such as success, which measures trust.
        action_error: How far what happened was from each action, in the action's units.
        potential: How promising each state is, for the intrinsic reward.
    """

    state_size: int
    action_size: int
    score: str | None = None
    action_error: Callable[[Transitions], Tensor] | None = None
    potential: Callable[[Tensor], Tensor] | None = None
    lottery: Lottery | None = None
