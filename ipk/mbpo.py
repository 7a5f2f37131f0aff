"""Model-based policy optimisation (Janner et al., 2019): SAC, given a model to practise in."""

import torch
from torch import Tensor

from ipk.agent import Metrics
from ipk.dynamics import DynamicsModel, ModelConfig
from ipk.optimisers import Adam
from ipk.replay import ReplayBuffer, Transitions
from ipk.sac import SAC
from ipk.saved import Saved

WEIGHT_DECAY = 0.01  # the model's


class MBPO(Saved):
    PARTS = "sac", "model", "optimiser", "imagined", "fitted_at"

    def __init__(self, sac: SAC, config: ModelConfig) -> None:
        self.sac, self.config, self.policy = sac, config, sac.policy
        problem = sac.problem
        self.model = DynamicsModel(problem, config).to(sac.device)
        self.optimiser = Adam(self.model.parameters(), config.learning_rate, WEIGHT_DECAY)
        capacity = config.rollouts * config.horizon * config.kept_fits
        self.imagined = ReplayBuffer(capacity, problem.state_size, problem.action_size, sac.device)
        self.fitted_at = 0

    @property
    def is_learning(self) -> bool:
        return self.sac.is_learning

    def explore(self, state: Tensor, noise: Tensor) -> Tensor:
        return self.sac.explore(state, noise)

    def observe(self, transitions: Transitions, finished: dict[int, Metrics]) -> None:
        self.sac.observe(transitions, finished)

    def update(self) -> dict[str, Tensor]:
        real, report = self.sac.buffer, {}
        if not self.fitted_at or real.added - self.fitted_at >= self.config.refit_every:
            report["model/holdout_error"] = self.model.fit(real.everything(), self.optimiser)
            self.fitted_at = real.added
            self._branch()
        size = self.sac.config.batch_size
        real_rows = round(size * self.config.real_share)
        return report | self.sac.learn(
            real.sample(real_rows).join(self.imagined.sample(size - real_rows))
        )

    @torch.no_grad()
    def _branch(self) -> None:
        state = self.sac.buffer.sample(self.config.rollouts).state
        for _ in range(self.config.horizon):
            step = self.imagine(state, self.policy.sample(state)[0])
            if not len(state := step.next_state[step.terminated == 0]):
                break

    def imagine(self, state: Tensor, action: Tensor) -> Transitions:
        """Take a step in the model, and keep it to learn from."""
        lottery = self.sac.problem.lottery
        step = self.model.step(state, lottery.draw(action) if lottery else action)
        self.imagined.add(step)
        return step
