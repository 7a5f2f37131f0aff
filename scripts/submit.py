"""Run an agent under habitat.Challenge, in the task that CHALLENGE_CONFIG_FILE describes."""

import os
from argparse import ArgumentParser

from ipk_lab.cli import reporting_errors
from ipk_lab.submission import habitat_agent

parser = ArgumentParser(description=__doc__)
parser.add_argument("agent", help="a run folder, a checkpoint, FILE.pth, pretrained or rule")
parser.add_argument("--evaluation", choices=["local", "remote"], default="local")
parser.add_argument("--stop", choices=["own", "rule"], default="own")
parser.add_argument("--prior", help="FILE.py:FUNCTION, if the agent's prior is a function")
parser.add_argument("--device", default="cpu")
parser.add_argument("--seed", type=int, default=0)
options = vars(parser.parse_args())
if "CHALLENGE_CONFIG_FILE" not in os.environ:
    parser.error("set CHALLENGE_CONFIG_FILE, for instance to scripts/challenge_pointnav.yaml")

with reporting_errors("submit.py"):
    is_remote = options.pop("evaluation") == "remote"
    agent = habitat_agent(config_file=os.environ["CHALLENGE_CONFIG_FILE"], **options)
    import habitat

    habitat.Challenge(eval_remote=is_remote).submit(agent)
