"""`ipk eval`."""

from ipk_lab.assessment import assess, settings_for
from ipk_lab.commands.arguments import flag_value, split_arguments
from ipk_lab.display import console, score_table, with_interval
from ipk_lab.records import find_agent

USAGE = """ipk eval AGENT --out DIR [--OPTION VALUE ...]

AGENT is a run folder, a checkpoint, FILE.pth, pretrained, half_trained, rule, mpc, oracle,
or FILE.py:FUNCTION"""


def run(arguments: list[str]) -> None:
    name, out, flags = split_arguments(arguments, USAGE)
    record = find_agent(name or "rule", flag_value("protocol", flags))
    summary = assess(record, settings_for(record, {}, flags, USAGE), out)
    if summary is None:
        console.print(f"Other commands are playing the last parts. The last to end writes {out}.")
        return
    groups = {"all": summary, **summary["groups"]}
    rows = [{"": "episodes"} | {label: str(group["episodes"]) for label, group in groups.items()}]
    for score in summary["intervals"]:
        cells = {
            label: with_interval(group[score], *group["intervals"][score])
            for label, group in groups.items()
        }
        rows.append({"": score} | cells)
    score_table(rows)
    if summary["skipped"]:
        console.print(f"Episodes skipped as unreachable: {len(summary['skipped'])}.")
    console.print(f"Results are in {out}.")
