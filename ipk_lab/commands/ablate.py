"""`ipk ablate`."""

from argparse import ArgumentParser
from pathlib import Path

from ipk.errors import UsageError
from ipk_lab.display import console
from ipk_lab.machine import cores
from ipk_lab.options import as_plain
from ipk_lab.presets import shipped_names
from ipk_lab.run_folder import turn_to_write
from ipk_lab.studies.plan import Overrides, read_study
from ipk_lab.studies.report import write_report
from ipk_lab.studies.results import write_index
from ipk_lab.studies.runner import is_done, run_jobs


def run(arguments: list[str]) -> None:
    parser = ArgumentParser(
        "ipk ablate",
        description="Run every arm and seed of a study, then report. The same command resumes.",
        epilog="--training.OPTION and --evaluation.OPTION set an option of ipk train or ipk eval "
        "in every arm, as in --training.steps 2000.",
        allow_abbrev=False,
    )
    studies = ", ".join(shipped_names("study"))
    parser.add_argument("study", metavar="STUDY", help=f"a YAML file or one of: {studies}")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument(
        "--jobs", type=int, default=cores(), metavar="N", help="processes at once (%(default)s)"
    )
    parser.add_argument("--seeds", type=int, nargs="+", metavar="S", help="in place of the study's")
    options, rest = parser.parse_known_args(arguments)
    if options.jobs < 1:
        raise UsageError("--jobs must be at least 1.")
    overrides = Overrides(options.seeds, _by_section(rest))
    jobs, report = read_study(options.study, options.out, overrides)
    with turn_to_write(options.out):
        write_index(options.out, [job.folder for job in jobs], as_plain(report))
    failures = run_jobs(jobs, options.jobs)
    with turn_to_write(options.out):
        done = [job.folder for job in jobs if is_done(job)]  # others may hold stale results
        if (left := len(jobs) - len(done) - len(failures)) > 0:
            console.print(f"Jobs that other commands are running: {left}. The last one reports.")
        else:
            write_index(options.out, done, as_plain(report))
            write_report(options.out)
    if failures:
        causes = "".join(f"\n{name}: {cause}" for name, cause in failures.items())
        raise UsageError(f"{len(failures)} of {len(jobs)} jobs failed.{causes}")


def _by_section(words: list[str]) -> dict[str, list[str]]:
    flags: dict[str, list[str]] = {"training": [], "evaluation": []}
    section = ""
    for word in words:
        if word.startswith("--"):
            section, _, option = word[2:].partition(".")
        if section not in flags:
            raise UsageError(f"There is no option {word}. See ipk ablate --help.")
        flags[section].append(f"--{option}" if word.startswith("--") else word)
    return flags
