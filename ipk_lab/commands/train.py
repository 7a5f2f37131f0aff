"""`ipk train`."""

from ipk.errors import UsageError
from ipk_lab.agents import names_function
from ipk_lab.commands.arguments import split_arguments
from ipk_lab.config import Config
from ipk_lab.machine import local_workers
from ipk_lab.options import parse
from ipk_lab.presets import preset_names, read_preset
from ipk_lab.training import train

USAGE = "ipk train PRESET --out DIR [--OPTION VALUE ...]"


def run(arguments: list[str]) -> None:
    usage = f"{USAGE}\n\nPRESET is a YAML file or one of: {', '.join(preset_names())}"
    preset, out, flags = split_arguments(arguments, usage)
    config = parse(Config, read_preset(preset) if preset else {}, flags, usage)
    if names_function(config.prior) and not any(flag.endswith(str(config.prior)) for flag in flags):
        raise UsageError(
            f"A config file cannot run code. Add --prior {config.prior} to the command."
        )
    with local_workers(config.workers, ["train", *arguments]):
        train(config, out)
