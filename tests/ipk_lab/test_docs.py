import json
import re
import sys
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.S)


def test_a_controller_of_ones_own_is_improved_on_a_task_of_ones_own(ipk, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    files, (commands,) = blocks("own_task.md", "python"), blocks("own_task.md", "sh")
    assert "".join([*files, commands]).count("\n") <= 30
    for text in files:
        Path(text.split()[1]).write_text(text)
    for command in commands.splitlines():
        ipk(command.removeprefix("ipk "))
    before, after = (
        json.loads(Path(f"runs/{name}/summary.json").read_text())["return"]
        for name in ("steer", "boat/eval")
    )
    assert before < 2 * after < 0
