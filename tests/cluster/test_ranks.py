import os
import signal
import time
from pathlib import Path

import pytest
import torch

from ipk.interaction import Interaction
from ipk.team import MEETING_POINT, Team
from ipk_lab.cli import main
from ipk_lab.config import Config
from ipk_lab.domain import domain_of
from ipk_lab.learners import build_loop
from ipk_lab.machine import use_threads
from ipk_lab.options import parse
from ipk_lab.presets import read_preset
from tests.support.commands import (
    FORKS,
    SCRIPTS,
    TINY_DDPPO,
    descendants,
    logged_steps,
    running,
    saved_step,
    wait_until,
)

CPU = torch.device("cpu")


def as_rank(folder, rank, size, work, arguments):
    os.chdir(folder)
    os.environ.update(RANK=str(rank), WORLD_SIZE=str(size), GLOO_SOCKET_IFNAME="lo")
    os.environ[MEETING_POINT] = f"file://{folder}/team_of_{size}"
    use_threads(1)
    with Path(f"errors_{rank}").open("w") as errors:
        os.dup2(errors.fileno(), 2)
    work(*arguments)


def exit_codes(work, arguments):
    """Do the work in a team, with one rank for each of the arguments."""
    ranks = [
        FORKS.Process(target=as_rank, args=(Path.cwd(), rank, len(arguments), work, own))
        for rank, own in enumerate(arguments)
    ]
    for rank in ranks:
        rank.start()
    for rank in ranks:
        rank.join(120)
    return [rank.exitcode for rank in ranks]


def loop_of(team, flags):
    values = read_preset("pointnav/ddppo") | {"episodes": "houses:train:2", "num_envs": 2}
    config = parse(Config, values, flags.split())
    env = domain_of(config).make_env(config.num_envs, (team.rank, team.size))
    loop = build_loop(config, None, Interaction(env, team.rank), team, CPU)
    loop.start()
    return loop


def train_a_resnet(delay):
    team = Team.join(CPU)
    brief = "--ppo.rollout-steps 8 --ppo.epochs 1 --ppo.optimiser adam"
    loop = loop_of(team, f"--network.encoder resnet18 {brief}")
    before = {name: part.clone() for name, part in loop.agent.network.state_dict().items()}
    step = loop.interaction.step
    loop.interaction.step = lambda *given: time.sleep(delay) or step(*given)
    for _ in range(2):
        team.wait()
        loop.advance(0)
    torch.save((before, loop.agent.network.state_dict(), loop.steps), f"rank_{team.rank}")
    team.leave()


@pytest.mark.parametrize("size", [2, 4])
def test_ranks_end_with_identical_weights_and_statistics(size):
    """Four ranks have two scenes to share, and one of them straggles."""
    assert exit_codes(train_a_resnet, [(0,)] * (size - 1) + [(0.25,)]) == [0] * size
    (before, first, steps), *others = (torch.load(f"rank_{rank}") for rank in range(size))
    for _, weights, _ in others:
        torch.testing.assert_close(weights, first, rtol=0, atol=0)
    assert not any(
        before[name].equal(first[name]) for name in ("actor.weight", "encoder.norm.mean")
    )
    assert first["encoder.norm.count"] == steps
    uncut = 2 * 8 * 2 * size
    assert steps == uncut if size == 2 else steps < uncut


def gradient_of_a_rollout(joined):
    """Of this rank's own, or of the saved ones, joined."""
    team = Team.join(CPU)
    loop = loop_of(team, "--ppo.epochs 1 --ppo.minibatches 1 --ppo.max-gradient-norm 1e9")
    ppo, update = loop.learner, loop.learner.update

    def swapping(observation, state, steps):
        ours = [dict(ppo._sensed), dict(ppo._rollout), ppo._first_memory, observation, state]
        if not joined:
            torch.save(ours, f"rollout_{team.rank}")
            return update(observation, state, steps)
        ours = join(*(torch.load(f"rollout_{rank}", weights_only=False) for rank in range(2)))
        ppo._sensed.update(ours[0])
        ppo._rollout.update(ours[1])
        ppo._first_memory = ours[2]
        return update(*ours[3:], steps)

    ppo.update, ppo.optimisers = swapping, []  # their steps would use up the gradients
    loop.advance(0)
    gradient = torch.cat([weight.grad.flatten() for weight in ppo.network.parameters()])
    torch.save(gradient, f"gradient_of_{team.size}_{team.rank}")
    team.leave()


def join(first, second):
    if isinstance(first, dict):
        return {name: join(first[name], second[name]) for name in first}
    if isinstance(first, list):
        return list(map(join, first, second, strict=True))
    both = torch.cat([torch.as_tensor(first), torch.as_tensor(second)])
    return both if isinstance(first, torch.Tensor) else both.numpy()


def test_two_ranks_gradient_is_one_processs_on_the_joined_batch():
    assert exit_codes(gradient_of_a_rollout, [(False,)] * 2) == [0, 0]
    assert exit_codes(gradient_of_a_rollout, [(True,)]) == [0]
    shared, alone = torch.load("gradient_of_2_1"), torch.load("gradient_of_1_0")
    assert (shared - alone).norm() < 1e-3 * alone.norm()


@pytest.mark.parametrize(
    ("second", "message"),
    [("--out run --seed 1", "rank 1 has 1"), ("--out elsewhere", "see other checkpoints")],
)
def test_ranks_that_disagree_are_refused(ipk, second, message):
    if "elsewhere" in second:
        ipk(f"train {TINY_DDPPO} --workers 1 --steps 128 --out run")
    commands = [(f"train {TINY_DDPPO} {flags}".split(),) for flags in ("--out run", second)]
    assert exit_codes(main, commands) == [1, 1]
    assert message in Path("errors_0").read_text()


def test_each_signal_saves_all_ranks_and_another_number_resumes():
    command = f"{SCRIPTS}/train_one_machine.sh {TINY_DDPPO} --save-seconds 600 --out run"
    for number, workers in (signal.SIGTERM, 3), (signal.SIGUSR1, 2), (signal.SIGINT, 1):
        before = saved_step()
        with running(f"{command} --workers {workers}") as leader:
            wait_until(Path("run/metrics.jsonl").exists)
            wait_until(lambda: logged_steps()[-1:] > [before])  # noqa: B023
            others = descendants(leader.pid)
            os.killpg(leader.pid, number) if workers == 3 else leader.send_signal(number)
            assert leader.wait(30) == 128 + number
        assert before < saved_step() == logged_steps()[-1]
        assert f"Saved at step {saved_step():,}" in Path("log").read_text()
        wait_until(lambda: not any(map(is_alive, others)), 10)  # noqa: B023
    assert logged_steps() == sorted(set(logged_steps()))


def is_alive(pid):
    command = Path(f"/proc/{pid}/cmdline")
    return command.exists() and command.read_bytes()
