"""`ipk train`."""

from ipk_lab.commands.arguments import split_arguments
from ipk_lab.config import Config
from ipk_lab.options import parse
from ipk_lab.presets import read_preset, shipped_names
from ipk_lab.records import refuse_stored_code
from ipk_lab.training import train

USAGE = f"""ipk train PRESET --out DIR [--OPTION VALUE ...]

PRESET is a YAML file or one of: {", ".join(shipped_names("preset"))}"""


def run(arguments: list[str]) -> None:
    preset, out, flags = split_arguments(arguments, USAGE)
    config = parse(Config, read_preset(preset) if preset else {}, flags, USAGE)
    refuse_stored_code(config.prior, flags)
    train(config, out)
