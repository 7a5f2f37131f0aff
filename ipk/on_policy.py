"""The on-policy loop: every process collects a rollout, then all update together."""

import math
from typing import Any, Protocol

import torch

from ipk.agent import Agent, Array, Metrics, Observation, State
from ipk.errors import require_finite
from ipk.interaction import Interaction, Outcome
from ipk.randomness import Streams
from ipk.team import Team

LEAST_ROLLOUT_SHARE = 0.25


class OnPolicyLearner(Protocol):
    @property
    def agent(self) -> Agent: ...

    def explore(
        self, observation: Observation, state: State, random: Streams
    ) -> tuple[Array, State]:
        """Act, and keep what the update needs to know of this step."""

    def observe(self, outcome: Outcome) -> None: ...

    def update(self, observation: Observation, state: State, steps: int) -> Metrics:
        """Learn from the rollout that ends at this observation, `steps` into training."""

    def state_dict(self) -> dict[str, Any]: ...

    def load_state_dict(self, saved: dict[str, Any]) -> None: ...


class OnPolicyLoop:
    """A straggler cuts its rollout short once `preemption` of the team is waiting for it."""

    def __init__(
        self,
        learner: OnPolicyLearner,
        interaction: Interaction,
        team: Team,
        rollout_steps: int,
        preemption: float,
    ) -> None:
        self.learner, self.interaction, self.team = learner, interaction, team
        self.steps = 0
        self._rollout_steps = rollout_steps
        self._quorum = math.ceil(preemption * team.size)

    @property
    def agent(self) -> Agent:
        return self.learner.agent

    def start(self) -> None:
        self.interaction.start(self.agent.initial_state(self.interaction.count), self.steps)

    def advance(self, limit: int) -> None:
        """One rollout and update. It is never cut at `limit`, so that a run can be extended."""
        run, event = self.interaction, f"rollout done at {self.steps}"
        preempts = self._quorum < self.team.size
        for length in range(1, self._rollout_steps + 1):
            with run.tally.timing("acting"):
                action, state = self.learner.explore(run.observation, run.state, run.random)
            outcome = run.step(action, state)
            with run.tally.timing("acting"):
                self.learner.observe(outcome)
            may_cut = preempts and length >= LEAST_ROLLOUT_SHARE * self._rollout_steps
            if may_cut and self.team.has_happened(event):
                break
        if preempts:
            self.team.vote(event, self._quorum)
        with run.tally.timing("learning"):
            metrics = self.learner.update(run.observation, run.state, self.steps)
        self.steps += int(self.team.sum(torch.tensor(length * run.count)))
        if preempts:
            self.team.forget(event)
        require_finite(metrics)
        run.tally.add(metrics)

    def state_dict(self) -> dict[str, Any]:
        return self.learner.state_dict()

    def load_state_dict(self, saved: dict[str, Any]) -> None:
        self.learner.load_state_dict(saved)
