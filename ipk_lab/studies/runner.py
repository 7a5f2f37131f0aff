"""Run a study's jobs in processes of their own. Machines that share its folder share the work."""

import json
import os
import sys
import zlib
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from multiprocessing import connection
from pathlib import Path
from typing import Any

import filelock

from ipk.checkpoint import write_atomically
from ipk.errors import UsageError
from ipk_lab.assessment import assess, settings_for
from ipk_lab.config import FREE_TO_CHANGE
from ipk_lab.display import console, progress_bar
from ipk_lab.machine import cores
from ipk_lab.options import as_plain
from ipk_lab.processes import Child, on_stop_signals
from ipk_lab.records import AGENT_FILE, find_agent, steps_behind
from ipk_lab.run_folder import try_lock
from ipk_lab.studies.plan import Job
from ipk_lab.training import train

POLL_SECONDS = 1.0


def run_jobs(jobs: list[Job], slots: int) -> dict[str, str]:
    """Returns why each job that failed did. A DD-PPO job takes a slot for each of its workers.

    It returns once other commands hold all the jobs that are left, so as not to idle a machine.
    """
    waiting = [job for job in jobs if not is_done(job)]
    failures: dict[str, str] = {}
    running: dict[Child, tuple[Job, filelock.BaseFileLock]] = {}
    threads = max(1, cores() // slots)

    def slots_of(job: Job) -> int:
        return min(slots, job.config.workers if job.config else 1)

    with ExitStack() as resources:
        show = resources.enter_context(progress_bar("jobs", len(jobs)))
        resources.callback(_stop, running)
        resources.enter_context(on_stop_signals(lambda number: sys.exit(128 + number)))
        while waiting or running:
            held_elsewhere = []
            for job in list(waiting):
                busy = [each for each, _ in running.values()]
                has_room = sum(map(slots_of, [*busy, job])) <= slots
                can_start = has_room and job.needs not in (*waiting, *busy)
                if job.needs and job.needs.name in failures:
                    failures[job.name] = f"It needs {job.needs.name}, which failed."
                elif not can_start:
                    continue
                elif not (lock := try_lock(_beside(job, "lock"))):
                    held_elsewhere.append(job)
                    continue
                elif is_done(job):  # by another machine
                    lock.release()
                else:
                    running[Child(partial(_work, job, threads))] = job, lock
                    console.print(f"{job.name}: started, logging to {_beside(job, 'log')}")
                waiting.remove(job)
            if not running and waiting == held_elsewhere:
                break
            show(completed=len(jobs) - len(waiting) - len(running))
            connection.wait([child.process.sentinel for child in running], POLL_SECONDS)
            for child in [each for each in running if not each.process.is_alive()]:
                job, lock = running.pop(child)
                lock.release()
                if code := child.process.exitcode:
                    unexplained = f"It ended with code {code}; see {_beside(job, 'log')}."
                    failures[job.name] = child.error() or unexplained
                console.print(f"{job.name}: {'failed' if code else 'done'}")
    return failures


def _beside(job: Job, suffix: str) -> Path:
    return job.folder.with_suffix(f".{suffix}")


def _recipe(job: Job) -> dict[str, Any]:
    """All that decides a job's result."""
    config: dict[str, Any] = as_plain(job.config) if job.config else {"agent": job.agent}
    if not job.config and not job.needs:  # a run outside the study may train on
        files = [Path(job.agent), Path(job.agent, AGENT_FILE)]
        config["checksums"] = [zlib.crc32(file.read_bytes()) for file in files if file.is_file()]
    ignored = set(FREE_TO_CHANGE) - {"steps"} | ({"prior", "agent"} if job.needs else set())
    return {
        "training": {name: value for name, value in config.items() if name not in ignored},
        "evaluation": json.loads(json.dumps(job.evaluation)),
        "needs": job.needs and _recipe(job.needs),
    }


def is_done(job: Job) -> bool:
    marker = _beside(job, "done")
    return marker.is_file() and json.loads(marker.read_bytes()) == _recipe(job)


def _work(job: Job, threads: int) -> None:
    with _beside(job, "log").open("a") as log:
        for stream in sys.stdout, sys.stderr:
            os.dup2(log.fileno(), stream.fileno())
    if job.config:
        train(replace(job.config, threads=job.config.threads or threads), job.folder)
    record = find_agent(job.agent, job.evaluation.get("protocol"))
    if job.config and job.needs:  # a run keeps the prior that it started with
        prior = find_agent(job.needs.agent)
        if steps_behind(prior) != steps_behind(record["prior"]):
            raise UsageError(f"Its prior has trained on since. Delete {job.folder} to start again.")
    assess(record, settings_for(record, {"threads": threads} | job.evaluation), job.folder / "eval")
    write_atomically(_beside(job, "done"), json.dumps(_recipe(job)).encode())


def _stop(running: dict[Child, Any]) -> None:
    """Each job saves before it ends."""
    for child in running:
        child.process.terminate()
    for child in running:
        child.process.join()
