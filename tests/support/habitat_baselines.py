"""Start habitat-baselines' trainer, whose own command line fails on Python 3.14."""

import sys

_TRAIN = """
import sys
from habitat_baselines.config.default import get_config
from habitat_baselines.run import execute_exp
execute_exp(get_config(sys.argv[1], sys.argv[2:]), "train")
"""


def training_command(config, settings):
    overrides = (f"{name}={value}" for name, value in settings.items())
    return [sys.executable, "-c", _TRAIN, config, *overrides]
