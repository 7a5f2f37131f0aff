"""Carry a run from where it stands to its last step: learn, log, evaluate and save."""

import os
import signal
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import torch

from ipk.agent import Metrics
from ipk.errors import UsageError, require_finite
from ipk.interaction import Interaction
from ipk.precision import has_bfloat16, mixed_precision
from ipk.randomness import key_of
from ipk.team import Team
from ipk_lab.agents import stopping
from ipk_lab.config import Config
from ipk_lab.display import console, progress_bar
from ipk_lab.domain import domain_of
from ipk_lab.learners import as_started_from, build_loop, take_over
from ipk_lab.machine import choose_device, use_threads
from ipk_lab.options import as_plain, differences
from ipk_lab.processes import local_workers, on_stop_signals
from ipk_lab.records import Record, find_agent, names_function, steps_behind, storable
from ipk_lab.run_folder import RunFolder, check_is_run, check_resumable, newest_checkpoint
from ipk_lab.scoring import means, play

CURVE_ENVS = 32
PRINTED_LINES = 20
EACH_RANKS_OWN = "device", "threads", "workers", "scenes"


def train(config: Config, out: Path) -> None:
    """Exits with 128 + the signal's number, after saving, if a signal stops it."""
    if config.device == "cuda" and "WORLD_SIZE" not in os.environ:
        choose_device(f"cuda:{config.workers - 1}")  # or rank 0 would wait for one that has failed
    with local_workers(config.workers, partial(_train_rank, config, out)):
        _train_rank(config, out)


def _train_rank(config: Config, out: Path) -> None:
    device = choose_device(config.device)
    use_threads(config.threads)
    with ExitStack() as resources:
        team = Team.join(device)
        resources.callback(team.leave)
        folder = None
        if team.leads:
            check_is_run(out)
            folder = resources.enter_context(closing(RunFolder(out)))
        team.wait()  # no rank reads the folder before it is ours
        training = _Training(config, out, folder, team, device, resources)
        with _caught_signals() as caught:
            stopped_by = training.run(caught)
        team.wait()  # Gloo aborts if Python exits while it still holds a tensor
    if stopped_by:
        if team.leads:
            console.print(f"Saved at step {training.loop.steps:,}. The same command resumes.")
        raise SystemExit(128 + stopped_by)


def _check_agreement(team: Team, config: Config, out: Path, steps: int | None) -> None:
    """Ranks that start from other settings or weights would average nonsense."""
    everyone = team.gather((config, steps))
    for rank, (theirs, their_steps) in enumerate(everyone):
        if their_steps != everyone[0][1]:
            raise UsageError(f"Ranks 0 and {rank} see other checkpoints: all must share {out}.")
        for name, first, other in differences(everyone[0][0], theirs, EACH_RANKS_OWN):
            raise UsageError(f"Rank 0 has {name} {first}, but rank {rank} has {other}.")


@contextmanager
def _caught_signals() -> Iterator[list[int]]:
    """Note signals instead of dying of them. A second Ctrl-C does not wait for the save."""
    caught: list[int] = []

    def note(number: int) -> None:
        if number == signal.SIGINT and number in caught:
            raise KeyboardInterrupt
        caught.append(number)

    with on_stop_signals(note):
        yield caught


class _Training:
    def __init__(
        self,
        config: Config,
        out: Path,
        folder: RunFolder | None,
        team: Team,
        device: torch.device,
        resources: ExitStack,
    ) -> None:
        self.folder, self.team = folder, team
        saved = newest_checkpoint(out)
        self.prior: Record | None = saved["agent"]["prior"] if saved else None
        if config.prior and (not saved or names_function(config.prior)):
            self.prior = find_agent(config.prior, config.protocol)
        self.config = config = as_started_from(config, self.prior)
        check_resumable(out, config, saved)
        _check_agreement(team, config, out, saved["steps"] if saved else None)
        self.domain = domain = domain_of(config)
        env = resources.enter_context(
            closing(domain.make_env(config.num_envs, (team.rank, team.size)))
        )
        self.interaction = Interaction(
            env, key_of(config.seed, team.rank), domain.scores, domain.rates
        )
        self.loop = build_loop(config, self.prior, self.interaction, team, device)
        if config.curve.every and team.leads:
            episodes, only_scenes = config.curve.episodes, config.curve.only_scenes
            held_out = domain_of(replace(config, episodes=episodes, only_scenes=only_scenes))
            self._curve_env = resources.enter_context(
                closing(held_out.make_env(CURVE_ENVS, for_evaluation=True))
            )
            self._curve_trials = held_out.trials(
                self._curve_env, config.curve.count, config.seed, part=config.seed
            )
        self._is_mixed = config.mixed_precision and has_bfloat16(device)
        self.seconds = 0.0  # of training, without start-up and evaluation
        self._evaluated: tuple[torch.Tensor, Metrics] | None = None
        self._is_new = saved is None
        if saved:
            self._restore(saved)
        else:
            self.inherited_steps = take_over(self.loop, config) if config.start_from else 0
            self.loop.start()
        if folder:
            folder.begin(config, saved)

    def _restore(self, saved: dict[str, Any]) -> None:
        self.loop.steps, self.seconds = saved["steps"], saved["seconds"]
        self.inherited_steps = saved["agent"]["steps"] - saved["steps"]
        self.loop.load_state_dict(saved["loop"])
        if len(saved["ranks"]) == self.team.size and saved["ranks"][self.team.rank]:
            self.interaction.load_state_dict(saved["ranks"][self.team.rank])
        else:
            self.loop.start()
        if self.folder:
            self.folder.save_agent(saved["agent"])  # the last run may have died before it
            is_done = self.loop.steps >= self.config.steps
            advice = "It is finished; a larger --steps trains on." if is_done else "Resuming."
            console.print(f"{self.folder.folder} is at step {self.loop.steps:,}. {advice}")

    def run(self, caught: list[int]) -> int:
        """Returns the signal that stopped it, or 0."""
        config, loop = self.config, self.loop
        if self._is_new and config.curve.every:
            self._log({}, with_curve=True, printed=False)
        if self._is_new and not config.steps:
            self._save()
        saved_at, logged = time.monotonic(), (loop.steps, self.seconds)
        lines_apart = max(1, config.steps // config.log_every // PRINTED_LINES)
        with progress_bar("training", config.steps, loop.steps, shown=self.team.leads) as show:
            while loop.steps < config.steps:
                log_at = self._next(config.log_every)
                print_at = self._next(config.log_every * lines_apart)
                curve_at = self._next(config.curve.every, config.curve.also_at)
                started = time.perf_counter()
                with mixed_precision(self._is_mixed):
                    loop.advance(min(log_at, curve_at))
                self.seconds += time.perf_counter() - started
                show(completed=loop.steps)

                is_last = loop.steps >= config.steps
                if loop.steps >= min(log_at, curve_at):
                    speed = (loop.steps - logged[0]) / (self.seconds - logged[1])
                    with_curve = bool(config.curve.every) and loop.steps >= curve_at
                    self._log({"steps_per_second": speed}, with_curve, loop.steps >= print_at)
                    logged = loop.steps, self.seconds
                is_due = time.monotonic() - saved_at >= config.save_seconds
                stopped_by, is_due = max(self.team.gather((max(caught, default=0), is_due)))
                if stopped_by or is_due or is_last:
                    self._save()
                    saved_at = time.monotonic()
                if stopped_by and not is_last:
                    return stopped_by
        return 0

    @property
    def _own_steps(self) -> int:
        return self.inherited_steps + self.loop.steps

    def _next(self, period: int, others: Sequence[int] = ()) -> int:
        """The next multiple of `period`, one of `others`, or the last step, whichever is first."""
        steps = self.loop.steps
        multiple = [(steps // period + 1) * period] if period else []
        return min([self.config.steps, *multiple, *(step for step in others if step > steps)])

    def _log(self, metrics: Metrics, with_curve: bool, printed: bool) -> None:
        tally = self.interaction.tally
        metrics = (
            {"total_steps": self._own_steps + steps_behind(self.prior), "seconds": self.seconds}
            | metrics
            | tally.report(self.team.gather(dict(tally.totals))[1:])
        )
        if not self.folder:
            return
        if with_curve:
            metrics |= self._evaluate()
        self.folder.log(self.loop.steps, metrics)
        if printed:
            names = [
                f"{kind}/{name}" for kind in ("train", "eval") for name in self.domain.headline[:2]
            ]
            scores = "".join(f"  {name} {metrics[name]:.2f}" for name in names if name in metrics)
            shares = ", ".join(
                f"{name[5:]} {share:.0%}"
                for name, share in sorted(metrics.items())
                if name[:5] == "time/"
            )
            speed = f"{metrics['steps_per_second']:,.0f} steps/s"
            console.print(f"step {self.loop.steps:,}{scores}  {speed} ({shares})")

    def _evaluate(self) -> Metrics:
        """Not again until the weights change: an untrained agent's episodes are the longest."""
        weights = torch.cat([part.flatten() for part in self._weights().values()])
        if not self._evaluated or not weights.equal(self._evaluated[0]):
            agent = stopping(self.loop.agent, self.config.curve.stop)
            rows = play(agent, self.domain, self._curve_env, self._curve_trials)
            self._evaluated = weights, means(rows, [*self.domain.headline, "return"])
        return {f"eval/{name}": mean for name, mean in self._evaluated[1].items()}

    def _weights(self) -> dict[str, torch.Tensor]:
        return self.loop.agent.network.state_dict()  # type: ignore[attr-defined]

    def _save(self) -> None:
        ranks = self.team.gather(self.interaction.state_dict())
        if self.folder:
            weights = self._weights()
            require_finite({"a weight": sum(float(weight.sum()) for weight in weights.values())})
            agent = {
                "config": as_plain(self.config),
                "weights": weights,
                "steps": self._own_steps,
                "prior": storable(self.prior),
            }
            progress = {"steps": self.loop.steps, "seconds": self.seconds}
            self.folder.save(
                progress | {"agent": agent, "loop": self.loop.state_dict(), "ranks": ranks}
            )
