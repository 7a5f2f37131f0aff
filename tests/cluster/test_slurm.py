"""The SLURM scripts, on a one-node cluster that the test starts in a network namespace."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from ipk_lab.scoring import read_table
from tests.support.commands import (
    SCRIPTS,
    TINY_DDPPO,
    environment,
    logged_steps,
    running,
    saved_step,
    wait_until,
)

pytestmark = pytest.mark.skipif(
    os.geteuid() or not all(map(shutil.which, ["slurmctld", "slurmd", "sbatch", "munged", "ip"])),
    reason="it needs root, and Debian's slurmctld, slurmd, slurm-client, munge and iproute2",
)
SETTINGS = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmUser=root
AuthInfo=socket={home}/munge,cred_expire=5
StateSaveLocation={home}
SlurmdSpoolDir={home}
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=1,batch_sched_delay=0
NodeName={host} NodeAddr=127.0.0.1 CPUs=2 State=IDLE
PartitionName=all Nodes=ALL Default=YES
"""


@pytest.fixture(scope="module")
def slurm():
    with ExitStack() as stack:
        home, space = stack.enter_context(tempfile.TemporaryDirectory()), f"slurm{os.getpid()}"
        Path(home, "slurm.conf").write_text(SETTINGS.format(home=home, host=socket.gethostname()))
        Path(home, "cgroup.conf").write_text("CgroupPlugin=cgroup/v1")  # which then touches none
        Path(home, "key").write_bytes(os.urandom(128))
        settings = {"SLURM_CONF": f"{home}/slurm.conf", "GLOO_SOCKET_IFNAME": "lo"}
        subprocess.run(["ip", "netns", "add", space], check=True)
        stack.callback(subprocess.run, ["ip", "netns", "delete", space])

        def run(command):
            words = f"ip netns exec {space} {command}".split()
            return subprocess.check_output(words, env=environment(**settings), text=True).strip()

        run("ip link set lo up")
        run("ip address add 192.0.2.1/32 dev lo")  # without one, the resolver finds no address
        files = " ".join(f"--{name}-file {home}/{name}" for name in ("key", "pid", "seed"))
        for daemon in f"munged -F -f -S {home}/munge {files}", "slurmctld -D", "slurmd -D":
            log = Path(home, f"{daemon.split()[0]}.log")
            stack.enter_context(running(f"ip netns exec {space} {daemon}", log, **settings))
            wait_until(Path(home, "munge").exists, 10)
        wait_until(lambda: run("sinfo -h -o %T") == "idle", 30)
        yield run


def test_training_saves_before_its_time_is_up_and_requeues(slurm):
    """SLURM itself sends the signal, since the job has little more than the 300 s of warning."""
    script = f"{SCRIPTS}/slurm_train.sh {TINY_DDPPO} --save-seconds 600 --out run"
    job = slurm(f"sbatch --parsable --ntasks 2 --output log {script} --steps 1e9")
    wait_until(lambda: Path("run/metrics.jsonl").exists() and logged_steps())
    slurm(f"scontrol update job={job} TimeLimit=4")
    wait_until(saved_step)
    first = saved_step()
    wait_until(lambda: logged_steps()[-1] > first)
    assert "Restarts=1" in slurm(f"scontrol show job {job}")
    slurm(f"scancel {job}")
    wait_until(lambda: not slurm("squeue -h"))
    assert f"at step {first:,}. Resuming" in Path("log").read_text()
    assert logged_steps() == list(range(256, saved_step() + 1, 256))


def test_an_array_shares_a_study_and_one_of_its_tasks_is_requeued(slurm):
    Path("study.yaml").write_text(
        "seeds: [0, 1, 2]\nevaluation: {count: 2}\narms:\n"
        "  SAC: {extends: gym/sac, steps: 3000, log_every: 100, sac.hidden: [16]}"
    )
    script = f"{SCRIPTS}/slurm_array.sh ablate study.yaml --out study"
    job = slurm(f"sbatch --parsable --array 1-2 --output log%a {script}")
    wait_until(lambda: len(list(Path("study").glob("SAC/*/metrics.jsonl"))) == 2)
    slurm(f"scancel --signal USR1 {job}_1")
    wait_until(lambda: "Restarts=1" in slurm(f"scontrol show job {job}_1"))
    wait_until(lambda: not slurm("squeue -h"))
    assert read_table(Path("study/results.csv"))[0]["seeds"] == "3"
    assert all("started" in Path(f"log{task}").read_text() for task in (1, 2))
    for seed in range(3):
        assert logged_steps(f"study/SAC/seed_{seed}") == list(range(100, 3001, 100))
