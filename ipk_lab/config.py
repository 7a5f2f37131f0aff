"""Everything that decides a training run."""

from dataclasses import dataclass, field
from typing import Literal

from baselines.ddppo.policy import NetworkConfig
from baselines.ddppo.ppo import PPOConfig
from habitat_ext.agent.navigator import NavigatorConfig
from habitat_ext.simulator import Backend
from habitat_ext.task import Task
from ipk.dynamics import ModelConfig
from ipk.errors import UsageError, require_positive
from ipk.guided import IPKConfig
from ipk.sac import SACConfig

POINTNAV = "habitat_ext:PointNav-v0"


@dataclass(frozen=True)
class CurveConfig:
    """Evaluation during training, for a learning curve.

    Args:
        every: Steps between evaluations; 0 for none.
        count: Episodes in each.
        episodes: For PointNav, where they come from.
    """

    every: int = 0
    count: int = 200
    episodes: str = "houses:tuning"

    def __post_init__(self) -> None:
        require_positive(self, "count")


@dataclass(frozen=True)
class Config:
    """The run.

    Args:
        learner: What is trained.
        env: A gymnasium id.
        steps: Environment steps, over all environments and processes.
        seed: Decides the weights, the episodes and the actions.
        prior: IPK's prior, or the weights that DD-PPO starts from: a run, a checkpoint,
            pretrained, rule, or FILE.py:FUNCTION.
        episodes: An episode file, or generated houses as houses:SPLIT[:COUNT].
        scenes: The folder of the episodes' scenes.
        only_scenes: Train in these scenes alone.
        scene_steps: Steps that an environment spends in a scene.
        backend: The simulator.
        num_envs: Environments in each process.
        workers: DD-PPO processes to start on this machine; torchrun takes precedence.
        device: cpu, cuda or cuda:N.
        threads: For each process; 0 shares out the cores.
        log_every: Steps between lines of the log.
        save_seconds: Seconds between checkpoints.
    """

    learner: Literal["ddppo", "sac", "mbpo", "ipk"] = "ddppo"
    env: str = POINTNAV
    steps: int = 100_000
    seed: int = 0
    prior: str | None = None
    episodes: str = "houses:train"
    scenes: str = "data/scene_datasets"
    only_scenes: list[str] | None = None
    scene_steps: int = 2000
    backend: Backend = "builtin"
    num_envs: int = 4
    workers: int = 1
    device: str = "cpu"
    threads: int = 0
    log_every: int = 1000
    save_seconds: float = 60.0
    curve: CurveConfig = field(default_factory=CurveConfig)
    task: Task = field(default_factory=Task)
    network: NetworkConfig = field(default_factory=NetworkConfig)
    ppo: PPOConfig = field(default_factory=PPOConfig)
    navigator: NavigatorConfig = field(default_factory=NavigatorConfig)
    sac: SACConfig = field(default_factory=SACConfig)
    model: ModelConfig = field(default_factory=ModelConfig)
    ipk: IPKConfig = field(default_factory=IPKConfig)

    def __post_init__(self) -> None:
        require_positive(self, "steps", "scene_steps", "num_envs", "workers", "log_every")
        is_ddppo = self.learner == "ddppo"
        rules = {
            "IPK needs a prior: give --prior.": self.learner != "ipk" or self.prior,
            f"{self.learner} takes no prior; IPK does.": not self.prior
            or is_ddppo
            or self.learner == "ipk",
            f"DD-PPO trains on {POINTNAV} only.": not is_ddppo or self.env == POINTNAV,
            "ppo.minibatches cannot exceed num_envs.": not is_ddppo
            or self.ppo.minibatches <= self.num_envs,
            "The seed, threads and curve.every cannot be negative.": min(
                self.seed, self.threads, self.curve.every
            )
            >= 0,
        }
        for problem, holds in rules.items():
            if not holds:
                raise UsageError(problem)


# These change how a run is carried out or watched, not what it learns, so a resume may alter them.
FREE_TO_CHANGE = ("steps", "workers", "device", "threads", "log_every", "save_seconds", "curve")
