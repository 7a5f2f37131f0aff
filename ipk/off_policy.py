"""The off-policy loop: step, store, and update a fixed number of times for each transition."""

import copy
from typing import Any, Protocol

import torch
from torch import Tensor

from ipk.adapter import AdaptedAgent, Adapter
from ipk.agent import Array, Metrics
from ipk.errors import require_finite
from ipk.interaction import Interaction
from ipk.policies import Policy
from ipk.randomness import Streams
from ipk.replay import Transitions

STEPS_AT_A_TIME = 64
AVERAGED_SHARE = 0.1  # of the steps so far, over which the evaluated policy is averaged


class OffPolicyLearner(Protocol):
    @property
    def policy(self) -> Policy: ...

    @property
    def is_learning(self) -> bool: ...

    def explore(self, state: Tensor, noise: Tensor) -> Tensor:
        """Actions to try, given standard normal noise of their shape."""

    def observe(self, transitions: Transitions, finished: dict[int, Metrics]) -> None: ...

    def update(self) -> dict[str, Tensor]: ...

    def state_dict(self) -> dict[str, Any]: ...

    def load_state_dict(self, saved: dict[str, Any]) -> None: ...


class OffPolicyLoop:
    def __init__(
        self,
        learner: OffPolicyLearner,
        adapter: Adapter,
        interaction: Interaction,
        updates_per_step: float,
    ) -> None:
        self.learner, self.adapter, self.interaction = learner, adapter, interaction
        # The policy of the moment follows the critics' noise, so its running mean is evaluated.
        self.agent = AdaptedAgent(adapter, copy.deepcopy(learner.policy))
        self.steps = 0
        self._updates_per_step = updates_per_step
        self._is_on_cuda = learner.policy.device.type == "cuda"

    def start(self) -> None:
        self.interaction.start(self.adapter.initial_state(self.interaction.count), self.steps)
        self._perceive()

    def advance(self, limit: int) -> None:
        """Take a few steps, and none once `limit` is reached."""
        tally = self.interaction.tally
        report: dict[str, Tensor] = {}
        limit = min(limit, self.steps + STEPS_AT_A_TIME)
        while self.steps < limit:
            updates_before = int(self.steps * self._updates_per_step)
            self._step()
            if self.learner.is_learning:
                with tally.timing("learning"):
                    for _ in range(updates_before, int(self.steps * self._updates_per_step)):
                        report |= self.learner.update()
                    self._average_policy()
        metrics = {name: value.item() for name, value in report.items()}
        require_finite(metrics)
        tally.add(metrics)

    @torch.no_grad()
    def _average_policy(self) -> None:
        mean, latest = self.agent.network, self.learner.policy
        share = min(1.0, self.interaction.count / (AVERAGED_SHARE * self.steps))
        for averaged, weight in zip(mean.parameters(), latest.parameters(), strict=True):
            averaged.lerp_(weight, share)
        for copied, setting in zip(mean.buffers(), latest.buffers(), strict=True):
            copied.copy_(setting)

    def _perceive(self) -> None:
        run = self.interaction
        self._vectors, run.state = self.adapter.perceive(run.observation, run.state, run.random)

    @torch.no_grad()
    def _step(self) -> None:
        run, adapter, vectors = self.interaction, self.adapter, self._tensor(self._vectors)
        with run.tally.timing("acting"):
            noise = self._tensor(run.random.normal(adapter.problem.action_size))
            action = self.learner.explore(vectors, noise).cpu().numpy()
            require_finite({"an action": float(action.sum())})
            env_action, state = adapter.actuate(action, run.observation, run.state, run.random)
        outcome = run.step(env_action, state)
        with run.tally.timing("acting"):
            self._perceive()
            led_to = self._vectors.copy()
            if (over := outcome.terminated | outcome.truncated).any():
                led_to[over], _ = adapter.perceive(
                    *outcome.ending(over), Streams(run.random.counters[over])
                )
            done = adapter.normalise(env_action) if adapter.problem.lottery else action
            columns = map(self._tensor, (done, outcome.reward, led_to, outcome.terminated))
            self.learner.observe(Transitions(vectors, *columns), outcome.finished)
        self.steps += run.count

    def _tensor(self, values: Array) -> Tensor:
        return torch.as_tensor(values, dtype=torch.float32, device=self.learner.policy.device)

    def state_dict(self) -> dict[str, Any]:
        return {
            "learner": self.learner.state_dict(),
            "average": self.agent.network.state_dict(),
            "vectors": self._vectors,
            "random": torch.get_rng_state(),
            "cuda_random": torch.cuda.get_rng_state() if self._is_on_cuda else None,
        }

    def load_state_dict(self, saved: dict[str, Any]) -> None:
        self.learner.load_state_dict(saved["learner"])
        self.agent.network.load_state_dict(saved["average"])
        self._vectors = saved["vectors"]
        torch.set_rng_state(saved["random"])
        if self._is_on_cuda and saved["cuda_random"] is not None:
            torch.cuda.set_rng_state(saved["cuda_random"])
