"""Play a fixed list of episodes, each exactly once."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from ipk.agent import Agent, Array, Metrics, State, take
from ipk.interaction import Interaction
from ipk.randomness import Streams

ResetOptions = Callable[[list[int]], dict[str, Any]]


def evaluate(
    agent: Agent,
    interaction: Interaction,
    seeds: Sequence[int],
    reset_options: ResetOptions = lambda trials: {},
    watch: Callable[[list[int]], None] = lambda trials: None,
) -> Iterator[tuple[int, Metrics]]:
    """Yield each trial's number and result as it ends.

    A trial's seed goes to both the environment and the agent. `reset_options` before a reset, and
    `watch` before every step, are given the trial that each environment plays.
    """
    playing = np.arange(interaction.count)
    fresh = playing < len(seeds)
    interaction.state = agent.initial_state(interaction.count)

    def restart(rows: Any) -> None:
        trials = np.minimum(playing, len(seeds) - 1).tolist()  # spare environments are ignored
        interaction.restart(rows, [seeds[trial] for trial in trials], reset_options(trials))

    restart(np.ones_like(fresh))
    while (playing < len(seeds)).any():
        watch(playing.tolist())
        outcome = interaction.step(*_act(agent, interaction, playing < len(seeds)))
        over = outcome.terminated | outcome.truncated
        for row, result in outcome.finished.items():
            if playing[row] < len(seeds):
                yield int(playing[row]), result
                playing[row] = playing.max() + 1
        if (fresh := over & (playing < len(seeds))).any():
            restart(fresh)


def _act(agent: Agent, run: Interaction, is_playing: Array) -> tuple[Array, State]:
    """The last episodes are the longest, so environments that have none left are not worked for."""
    if is_playing.all():
        return agent.act(run.observation, run.state, run.random)
    rows, seen = np.flatnonzero(is_playing), run.observation
    if hasattr(run.env, "observe_only"):
        run.env.observe_only(rows)
    random = Streams(run.random.counters[rows])
    seen = take(seen, rows) if isinstance(seen, dict) else seen[rows]
    action, state = agent.act(seen, take(run.state, rows), random)
    run.random.counters[rows] = random.counters
    nearest = (is_playing.cumsum() - 1).clip(0)  # the spare ones copy a neighbour
    return action[nearest], take(state, nearest)
