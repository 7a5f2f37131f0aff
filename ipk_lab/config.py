"""Everything that decides a training run or an evaluation."""

from dataclasses import dataclass, field
from typing import Literal

from baselines.ddppo.policy import NetworkConfig
from baselines.ddppo.ppo import PPOConfig
from driving.left_turn.mpc import TurnMPC
from driving.left_turn.rule import GapRule
from driving.left_turn.task import LeftTurnTask
from driving.tracking.mpc import TrackingMPCConfig
from driving.tracking.rule import PurePursuit
from driving.tracking.task import TrackingTask
from habitat_ext.agent.navigator import NavigatorConfig
from habitat_ext.agent.senses import SensesConfig
from habitat_ext.protocols import Protocol
from habitat_ext.simulator import Backend
from habitat_ext.task import Task
from ipk.ddqn import DDQNConfig
from ipk.dynamics import ModelConfig
from ipk.errors import UsageError, require_positive
from ipk.guided import IPKConfig
from ipk.mdsac import MOST_STYLE, MDSACConfig
from ipk.sac import SACConfig

POINTNAV = "habitat_ext:PointNav-v0"
LEFT_TURN, TRACKING = "driving:LeftTurn-v0", "driving:Tracking-v0"
Stop = Literal["own", "rule"]


@dataclass(frozen=True)
class Controllers:
    """The agents rule and mpc of the driving tasks."""

    gap_rule: GapRule = field(default_factory=GapRule)
    turn_mpc: TurnMPC = field(default_factory=TurnMPC)
    pursuit: PurePursuit = field(default_factory=PurePursuit)
    tracking_mpc: TrackingMPCConfig = field(default_factory=TrackingMPCConfig)


@dataclass(frozen=True)
class CurveConfig:
    """Evaluation during training, for a learning curve.

    Args:
        every: Steps between evaluations; 0 for none.
        also_at: Further steps at which to evaluate.
        count: Episodes in each. Each seed takes another part of those that there are.
        episodes: For PointNav, where they come from.
        only_scenes: Evaluate in these scenes alone.
        stop: Whether a DD-PPO agent stops by itself, or by the rule that IPK uses.
    """

    every: int = 0
    also_at: tuple[int, ...] = ()
    count: int = 200
    episodes: str = "houses:tuning"
    only_scenes: list[str] | None = None
    stop: Stop = "own"

    def __post_init__(self) -> None:
        require_positive(self, "count", "also_at")
        if self.also_at and not self.every:
            raise UsageError("curve.also_at needs curve.every.")


@dataclass(frozen=True)
class Config:
    """The run.

    Args:
        learner: What is trained.
        env: A gymnasium id.
        steps: Environment steps, over all environments and processes.
        seed: Decides the weights, the episodes and the actions.
        prior: The prior of ipk, ddqn or mdsac, or the network that DD-PPO starts from: a run, a
            checkpoint, FILE.pth, pretrained, rule, or FILE.py:FUNCTION.
        start_from: A run of the same learner, whose weights and buffer this one goes on from.
        style: The one in which M-DSAC's learning curve is measured.
        episodes: An episode file, or generated houses as houses:SPLIT[:COUNT].
        scenes: The folder of the episodes' scenes.
        only_scenes: Train in these scenes alone.
        scene_steps: Steps that an environment spends in a scene.
        backend: The built-in simulator, the same with a GPU's renderer, or habitat-sim.
        protocol: Sets task and senses as a Habitat challenge does; other options change them.
        redwood_table: The depth noise's distortion table. By default habitat-sim's, if installed.
        num_envs: Environments in each process.
        workers: DD-PPO processes to start on this machine; torchrun takes precedence.
        device: cpu, cuda or cuda:N.
        mixed_precision: Whether ResNets and wide layers learn in bfloat16, if the device has it.
        threads: For each process; 0 shares out the cores.
        log_every: Steps between lines of the log.
        save_seconds: Seconds between checkpoints.
    """

    learner: Literal["ddppo", "sac", "mbpo", "ipk", "ddqn", "tabular", "mdsac"] = "ddppo"
    env: str = POINTNAV
    steps: int = 100_000
    seed: int = 0
    prior: str | None = None
    start_from: str | None = None
    style: float = 0.0
    episodes: str = "houses:train"
    scenes: str = "data/scene_datasets"
    only_scenes: list[str] | None = None
    scene_steps: int = 2000
    backend: Backend = "builtin"
    protocol: Protocol | None = None
    redwood_table: str | None = None
    num_envs: int = 4
    workers: int = 1
    device: str = "cpu"
    mixed_precision: bool = True
    threads: int = 0
    log_every: int = 1000
    save_seconds: float = 60.0
    curve: CurveConfig = field(default_factory=CurveConfig)
    task: Task = field(default_factory=Task)
    senses: SensesConfig = field(default_factory=SensesConfig)
    left_turn: LeftTurnTask = field(default_factory=LeftTurnTask)
    tracking: TrackingTask = field(default_factory=TrackingTask)
    controllers: Controllers = field(default_factory=Controllers)
    network: NetworkConfig = field(default_factory=NetworkConfig)
    ppo: PPOConfig = field(default_factory=PPOConfig)
    navigator: NavigatorConfig = field(default_factory=NavigatorConfig)
    sac: SACConfig = field(default_factory=SACConfig)
    model: ModelConfig = field(default_factory=ModelConfig)
    ipk: IPKConfig = field(default_factory=IPKConfig)
    ddqn: DDQNConfig = field(default_factory=DDQNConfig)
    mdsac: MDSACConfig = field(default_factory=MDSACConfig)

    def __post_init__(self) -> None:
        require_positive(self, "scene_steps", "num_envs", "workers", "log_every")
        is_ddppo = self.learner == "ddppo"
        rules = {
            "IPK needs a prior: give --prior.": self.learner != "ipk" or self.prior,
            f"{self.learner} takes no prior; IPK does.": not self.prior
            or self.learner not in ("sac", "mbpo", "tabular"),
            "DD-PPO starts from trained weights by --prior.": not (is_ddppo and self.start_from),
            "The style must be from -100 to 100.": abs(self.style) <= MOST_STYLE,
            f"left_turn is for {LEFT_TURN}.": self.env == LEFT_TURN
            or self.left_turn == LeftTurnTask(),
            f"tracking is for {TRACKING}.": self.env == TRACKING or self.tracking == TrackingTask(),
            f"DD-PPO trains on {POINTNAV} only.": not is_ddppo or self.env == POINTNAV,
            f"task, senses, episodes and backend are for PointNav, not {self.env}.": self.env
            == POINTNAV
            or (
                (self.task, self.senses, self.backend) == (Task(), SensesConfig(), "builtin")
                and (self.episodes.startswith("houses:") or self.env in (LEFT_TURN, TRACKING))
            ),
            "ppo.minibatches cannot exceed num_envs.": not is_ddppo
            or self.ppo.minibatches <= self.num_envs,
            "The steps, seed, threads and curve.every cannot be negative.": min(
                self.steps, self.seed, self.threads, self.curve.every
            )
            >= 0,
        }
        for problem, holds in rules.items():
            if not holds:
                raise UsageError(problem)

    @property
    def seen_task(self) -> Task:
        return self.senses.seen(self.task)


@dataclass(frozen=True)
class EvalConfig:
    """The evaluation. The task's defaults are the settings that the agent was trained with.

    Args:
        episodes: An episode file, or generated houses as houses:SPLIT[:COUNT]. In driving, any
            word names a set of scenarios.
        scenes: The folder of the episodes' scenes.
        only_scenes: Evaluate in these scenes alone.
        count: Play only so many episodes, shared among the scenes.
        video: Film so many episodes.
        seed: With each episode's name, decides the agent's random choices.
        stop: Whether a DD-PPO agent stops by itself, or by the rule that IPK uses.
        prior: For an agent whose prior is a function, that FILE.py:FUNCTION.
        style: M-DSAC's, from -100, conservative, to 100, aggressive.
        env: A gymnasium id.
        backend: The built-in simulator, the same with a GPU's renderer, or habitat-sim.
        protocol: Sets task and senses as a Habitat challenge does; other options change them.
        redwood_table: The depth noise's distortion table. By default habitat-sim's, if installed.
        parts: Divide the episodes into so many parts. The same command, run again or on other
            machines that share the folder, plays those that are left.
        num_envs: Episodes played at once.
        device: cpu, cuda or cuda:N.
        threads: 0 uses every core.
    """

    episodes: str = "houses:val"
    scenes: str = "data/scene_datasets"
    only_scenes: list[str] | None = None
    count: int | None = None
    video: int = 0
    seed: int = 0
    stop: Stop = "own"
    prior: str | None = None
    style: float = 0.0
    env: str = POINTNAV
    backend: Backend = "builtin"
    protocol: Protocol | None = None
    redwood_table: str | None = None
    parts: int = 1
    num_envs: int = 64
    device: str = "cpu"
    threads: int = 0
    task: Task = field(default_factory=Task)
    senses: SensesConfig = field(default_factory=SensesConfig)
    left_turn: LeftTurnTask = field(default_factory=LeftTurnTask)
    tracking: TrackingTask = field(default_factory=TrackingTask)
    controllers: Controllers = field(default_factory=Controllers)

    def __post_init__(self) -> None:
        require_positive(self, "parts", "num_envs", *["count"] * (self.count is not None))
        if self.video and self.parts > 1:
            raise UsageError("An evaluation in parts makes no video.")
        if min(self.video, self.threads) < 0:
            raise UsageError("The number of videos or threads cannot be negative.")


# What an evaluation takes over from the agent's training, unless it is told otherwise.
WORLD = ("env", "protocol", "task", "senses", "left_turn", "tracking", "controllers")
# These change how a run is carried out or watched, not what it learns, so a resume may alter them.
FREE_TO_CHANGE = (
    "steps",
    "workers",
    "device",
    "mixed_precision",
    "threads",
    "log_every",
    "save_seconds",
    "curve",
)
