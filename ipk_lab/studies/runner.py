"""Run a study's jobs in processes of their own. Machines that share its folder share the work."""

import json
import os
import sys
from contextlib import ExitStack
from dataclasses import replace
from multiprocessing import connection, get_context
from pathlib import Path
from typing import Any

import filelock

from ipk.checkpoint import write_atomically
from ipk_lab.agents import find_agent
from ipk_lab.assessment import assess, settings_for
from ipk_lab.cli import reporting_errors
from ipk_lab.config import FREE_TO_CHANGE
from ipk_lab.display import console, progress_bar
from ipk_lab.machine import cores, stop_with_parent
from ipk_lab.options import as_plain
from ipk_lab.studies.plan import Job
from ipk_lab.training import train

POLL_SECONDS = 1.0


def run_jobs(jobs: list[Job], slots: int) -> dict[str, str]:
    """Returns why each job that failed did. A DD-PPO job takes a slot for each of its workers."""
    waiting = [job for job in jobs if not _is_done(job)]
    failures: dict[str, str] = {}
    running: dict[Any, tuple[Job, filelock.BaseFileLock]] = {}
    threads = max(1, cores() // slots)

    def slots_of(job: Job) -> int:
        return min(slots, job.config.workers if job.config else 1)

    with ExitStack() as resources:
        show = resources.enter_context(progress_bar("jobs", len(jobs)))
        resources.callback(_stop, running)
        while waiting or running:
            for job in list(waiting):
                busy = [each for each, _ in running.values()]
                has_room = sum(map(slots_of, [*busy, job])) <= slots
                can_start = has_room and job.needs not in (*waiting, *busy)
                if job.needs and job.needs.name in failures:
                    failures[job.name] = f"It needs {job.needs.name}, which failed."
                elif not can_start or not (lock := _claim(job)):
                    continue
                elif _is_done(job):  # by another machine
                    lock.release()
                else:
                    process = get_context("spawn").Process(target=_work, args=(job, threads))
                    process.start()
                    running[process] = job, lock
                    console.print(f"{job.name}: started, logging to {_beside(job, 'log')}")
                waiting.remove(job)
            show(completed=len(jobs) - len(waiting) - len(running))
            connection.wait([process.sentinel for process in running], POLL_SECONDS)
            for process in [each for each in running if not each.is_alive()]:
                job, lock = running.pop(process)
                lock.release()
                if process.exitcode:
                    failures[job.name] = _cause(job, process.exitcode)
                console.print(f"{job.name}: {'failed' if process.exitcode else 'done'}")
    return failures


def _beside(job: Job, suffix: str) -> Path:
    return job.folder.with_suffix(f".{suffix}")


def _claim(job: Job) -> filelock.BaseFileLock | None:
    job.folder.parent.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(_beside(job, "lock"), blocking=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        return None
    return lock


def _recipe(job: Job) -> dict[str, Any]:
    """All that decides a job's result."""
    config = as_plain(job.config) if job.config else {"agent": job.agent}
    ignored = set(FREE_TO_CHANGE) - {"steps"} | ({"prior", "agent"} if job.needs else set())
    return {
        "training": {name: value for name, value in config.items() if name not in ignored},
        "evaluation": job.evaluation,
        "needs": job.needs and _recipe(job.needs),
    }


def _is_done(job: Job) -> bool:
    marker = _beside(job, "done")
    return marker.is_file() and json.loads(marker.read_bytes()) == _recipe(job)


def _work(job: Job, threads: int) -> None:
    stop_with_parent()
    with _beside(job, "log").open("a") as log:
        for stream in sys.stdout, sys.stderr:
            os.dup2(log.fileno(), stream.fileno())
    with reporting_errors("Error"):
        if job.config:
            train(replace(job.config, threads=job.config.threads or threads), job.folder)
        record = find_agent(job.agent)
        settings = settings_for(record, {"threads": threads} | job.evaluation)
        assess(record, settings, job.folder / "eval")
        write_atomically(_beside(job, "done"), json.dumps(_recipe(job)).encode())


def _cause(job: Job, exit_code: int) -> str:
    log = _beside(job, "log")
    if exit_code != 1:
        return f"It was stopped by signal {abs(exit_code) % 128}. See {log}."
    lines = log.read_text(errors="replace").splitlines()
    last = max((row for row, line in enumerate(lines) if "Error: " in line), default=-1)
    return "\n".join(lines[last:]).removeprefix("Error: ")


def _stop(running: dict[Any, Any]) -> None:
    """Each job saves before it ends."""
    for process in running:
        process.terminate()
    for process in running:
        process.join()
