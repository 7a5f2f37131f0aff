"""`ipk report`."""

from argparse import ArgumentParser
from pathlib import Path

from ipk_lab.studies.report import write_report


def run(arguments: list[str]) -> None:
    parser = ArgumentParser(
        "ipk report", description="Write report.html, CSV tables and figures into the folder."
    )
    parser.add_argument("folder", type=Path, metavar="DIR", help="a study's or a run's folder")
    write_report(parser.parse_args(arguments).folder)
