"""Two hosts, as network namespaces with a virtual cable between them."""

import os
import shutil
import signal
import subprocess
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from tests.support.commands import (
    SCRIPTS,
    TINY_DDPPO,
    descendants,
    logged_steps,
    running,
    saved_step,
    wait_until,
)


def ip(command):
    subprocess.run(["ip", *command.split()], check=True)


@pytest.fixture
def hosts():
    names = [f"ipk{os.getpid()}_{number}" for number in range(2)]
    if not shutil.which("ip") or subprocess.run(["ip", "netns", "add", names[0]]).returncode:
        pytest.skip("network namespaces need root and iproute2")
    ip(f"netns add {names[1]}")
    try:
        ip(f"link add cable netns {names[0]} type veth peer name cable netns {names[1]}")
        for number, name in enumerate(names, 1):
            ip(f"-n {name} address add 192.0.2.{number}/24 dev cable")
            for link in "lo", "cable":
                ip(f"-n {name} link set {link} up")
        yield names
    finally:
        for name in names:
            ip(f"netns delete {name}")


@contextmanager
def job(hosts):
    """Yields each host's launcher, once the run has saved further steps."""
    command = f"{SCRIPTS}/train_several_machines.sh {TINY_DDPPO} --out run"
    shared = {"FIRST": "192.0.2.1", "MACHINES": 2, "RANKS": 1, "GLOO_SOCKET_IFNAME": "cable"}
    before = saved_step()
    with ExitStack() as stack:
        launchers = [
            stack.enter_context(
                running(f"ip netns exec {host} {command}", f"log{n}", MACHINE=n, **shared)
            )
            for n, host in enumerate(hosts)
        ]
        wait_until(lambda: saved_step() > before)
        yield launchers


def fail_within_a_minute(launchers):
    deadline = time.monotonic() + 60
    return all(launcher.wait(deadline - time.monotonic()) for launcher in launchers)


def test_a_run_over_two_hosts_outlives_a_killed_rank_and_a_cut_link(hosts):
    with job(hosts) as launchers:
        os.kill(descendants(launchers[1].pid)[0], signal.SIGKILL)
        assert fail_within_a_minute(launchers)
    assert "Rank 0 lost another rank" in Path("log0").read_text()

    with job(hosts) as launchers:
        ip(f"-n {hosts[1]} link set cable down")
        assert fail_within_a_minute(launchers)
    assert "Rank 0 has not heard from rank 1" in Path("log0").read_text()
    assert "Rank 1 has not heard from the other ranks" in Path("log1").read_text()

    ip(f"-n {hosts[1]} link set cable up")
    with job(hosts) as launchers:
        launchers[1].send_signal(signal.SIGUSR1)
        assert fail_within_a_minute(launchers)
    assert f"Saved at step {saved_step():,}" in Path("log0").read_text()
    assert logged_steps() == list(range(256, saved_step() + 1, 256))
