"""Memory and time while a preset trains and changes scene at every episode. For Linux."""

import time
from argparse import ArgumentParser
from pathlib import Path

STARTED = time.perf_counter()
REPORT_EVERY = 20


def gigabytes(field: str) -> float:
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(status[field].split()[0]) * 1024 / 1e9


def main() -> None:
    from ipk.interaction import Interaction
    from ipk.team import Team
    from ipk_lab.config import Config
    from ipk_lab.domain import domain_of
    from ipk_lab.learners import build_loop
    from ipk_lab.machine import choose_device
    from ipk_lab.options import parse
    from ipk_lab.presets import read_preset

    parser = ArgumentParser(description=__doc__, epilog="Other options go to the preset.")
    parser.add_argument("preset")
    parser.add_argument("--switches", type=int, default=100)
    options, flags = parser.parse_known_args()
    config = parse(Config, read_preset(options.preset) | {"scene_steps": 1}, flags)
    env = domain_of(config).make_env(config.num_envs)
    loop = build_loop(config, None, Interaction(env, 0), Team(), choose_device(config.device))
    simulator, entered = env.navigation.simulator, []
    enter = simulator.enter

    def counting(agent: int, mesh: Path) -> None:
        enter(agent, mesh)
        entered.append(mesh)
        if len(entered) % REPORT_EVERY == 0:
            print(
                f"{len(entered)} switches, {len(set(entered))} scenes, {loop.steps:,} steps, "
                f"{time.perf_counter() - STARTED:.0f} s: {gigabytes('VmRSS'):.2f} GB, "
                f"at most {gigabytes('VmHWM'):.2f} GB",
                flush=True,
            )

    simulator.enter = counting
    loop.start()
    print(f"Ready for the first step after {time.perf_counter() - STARTED:.0f} s", flush=True)
    while len(entered) < options.switches:
        loop.advance(config.steps)


if __name__ == "__main__":
    main()
