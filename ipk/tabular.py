"""Q-learning in a table, over the cells into which a task divides its states."""

import math

import torch
from torch import Tensor, nn

from ipk.agent import Metrics
from ipk.ddqn import ChoicePolicy, DDQNConfig, double_q_target
from ipk.errors import UsageError
from ipk.problem import Problem
from ipk.replay import Transitions
from ipk.saved import Saved


class TablePolicy(ChoicePolicy):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        if not problem.bins:
            raise UsageError("Tabular Q-learning exists only for the left turn.")
        self._bins = {column: torch.tensor(edges) for column, edges in problem.bins.items()}
        cells = math.prod(len(edges) + 1 for edges in self._bins.values())
        self.table = nn.Parameter(torch.zeros(cells, len(self.choices)), requires_grad=False)

    def cells(self, state: Tensor) -> Tensor:
        cell = state.new_zeros(len(state), dtype=torch.long)
        for column, edges in self._bins.items():
            cell = cell * (len(edges) + 1) + (state[:, column, None] > edges.to(state)).sum(1)
        return cell

    def forward(self, state: Tensor) -> Tensor:
        return self.table[self.cells(state)]


class TabularQ(Saved):
    """It learns from each transition once, as it arrives."""

    PARTS = "policy", "steps"
    is_learning = True

    def __init__(self, policy: TablePolicy, config: DDQNConfig) -> None:
        self.policy, self.config, self.steps = policy, config, 0

    def explore(self, state: Tensor, noise: Tensor) -> Tensor:
        return self.policy.explore(state, noise, self.config.epsilon_at(self.steps))

    def observe(self, transitions: Transitions, finished: dict[int, Metrics]) -> None:
        state, action, reward, next_state, terminated = transitions
        table, later = self.policy.table, self.policy(next_state)
        entry = self.policy.cells(state), self.policy.index_of(action)
        target = double_q_target(reward, terminated, later, later, self.config.gamma)
        table[entry] = table[entry].lerp(target, self.config.learning_rate)
        self.steps += len(state)

    def update(self) -> dict[str, Tensor]:
        return {}
