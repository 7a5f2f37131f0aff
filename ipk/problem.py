"""All that a learner knows of its task: two sizes, and optional hints about the vectors."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from ipk.graphs import beside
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
        return beside(self.actions, action)[torch.multinomial(self.probabilities(action), 1)[:, 0]]


@dataclass(frozen=True)
class Mirror:
    """A symmetry of the task, by which each transition also teaches its mirror image."""

    order: Tensor  # for each entry of the mirrored state, the entry that it comes from
    state_signs: Tensor
    action_signs: Tensor
    is_strict: bool = False  # whether the policy is built to be symmetric, and so leans to no side

    def of_state(self, state: Tensor) -> Tensor:
        return state[:, beside(self.order, state)] * beside(self.state_signs, state)

    def __call__(self, steps: Transitions) -> Transitions:
        return steps._replace(
            state=self.of_state(steps.state),
            action=steps.action * beside(self.action_signs, steps.action),
            next_state=self.of_state(steps.next_state),
        )

    def extended(self, signs: Tensor) -> Mirror:
        """For states with further entries, which keep their places."""
        order = torch.cat([self.order, len(self.order) + torch.arange(len(signs))])
        return replace(self, order=order, state_signs=torch.cat([self.state_signs, signs]))


@dataclass(frozen=True)
class Problem:
    """Actions lie in [-1, 1].

    Attributes:
        score: Names an episode's result in [0, 1], such as success, which measures trust.
        action_error: How far what happened was from each action, in the action's units.
        potential: How promising each state is, for the intrinsic reward.
        afterstate: A state with an action's known effect worked in, and as many further entries as
            the action has. The critics then learn an action's value from how states differ, and
            not only from the little that exploration varies it.
        choices: The only actions that a discrete task has, as rows.
        bins: For a table of values: some entries of the state, and the edges that divide them.
        table: The rows and columns of the observation that starts the state, if it has two axes.
        style_column: The entry of the state that holds M-DSAC's style.
    """

    state_size: int
    action_size: int
    score: str | None = None
    action_error: Callable[[Transitions], Tensor] | None = None
    potential: Callable[[Tensor], Tensor] | None = None
    afterstate: Callable[[Tensor, Tensor], Tensor] | None = None
    lottery: Lottery | None = None
    mirror: Mirror | None = None
    action_names: tuple[str, ...] = ()
    choices: Tensor | None = None
    bins: dict[int, tuple[float, ...]] | None = None
    table: tuple[int, int] | None = None
    style_column: int | None = None

    @property
    def names(self) -> tuple[str, ...]:
        return self.action_names or tuple(f"action {index}" for index in range(self.action_size))
