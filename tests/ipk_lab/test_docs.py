"""The manual's commands and snippets, as they stand there. Those of clusters and of habitat-lab
run in tests/cluster and tests/real_habitat."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest
import torch

from ipk_lab.config import Config
from ipk_lab.options import parse
from ipk_lab.presets import read_preset
from tests.support.parity import RECORDINGS
from tests.support.published import blind_tensors, write_published

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/*.md")]
BRIEF = {
    "train": "--steps 8 --num-envs 2 --workers 1 --ppo.rollout-steps 4",
    "eval": "--count 1 --video 0",
    "ablate": "--seeds 0",
    "scenes --out": "--train 0 --tuning 0 --val 1 --episodes 2",
}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.S)


def commands(page):
    lines = "".join(blocks(page, "sh"))
    lines = lines if torch.cuda.is_available() else lines.replace("device cuda", "device cpu")
    return re.findall(r"(?:^ipk|-m ipk_lab) ([^#\n]*)", lines, re.M)


def briefly(command, houses=True):
    if houses and command.startswith(("train", "eval")) and "--episodes" not in command:
        command += " --episodes houses:val:1"
    return " ".join([command, *(BRIEF[start] for start in BRIEF if command.startswith(start))])


@pytest.fixture
def readers_files(ipk):
    """What the pages take the reader to have."""
    shutil.copy(RECORDINGS / "house.glb", "flat.glb")
    shutil.copytree(RECORDINGS, "data/scene_datasets")
    (split := Path("data/datasets/pointnav/mp3d/v1/val")).mkdir(parents=True)
    shutil.copy(RECORDINGS / "episodes.json.gz", split / "val.json.gz")


@pytest.mark.parametrize(
    "page", ["README.md", *(f"docs/{name}.md" for name in ("scenes", "driving", "challenge"))]
)
def test_a_pages_commands_run_in_order(ipk, readers_files, page):
    assert len(commands(page)) >= 2
    for command in commands(page):
        ipk(briefly(command, houses="driving" not in page))
        assert "--out" not in command or Path(command.split("--out")[1].split()[0]).exists()


def test_the_page_of_commands(ipk, readers_files):
    preset, study = blocks("docs/commands.md", "yaml")
    Path("run.yaml").write_text(preset)
    assert parse(Config, read_preset("run.yaml")).task.actions == "continuous"
    Path("study.yaml").write_text(study)
    training, evaluation = (briefly(name).removeprefix(name) for name in ("train", "eval"))
    arms = f"{training} --curve.every 0".replace("--", "--training.")
    arms += f"{evaluation.replace('--', '--evaluation.')} --jobs 1"
    for command in commands("docs/commands.md"):
        ipk(briefly(command), *arms.split() * command.startswith("ablate"))
    assert Path("runs/study/report.html").is_file()
    assert Path("ipk.onnx").is_file()


def test_the_page_of_matterport3d(ipk):
    """Its study runs in test_studies."""
    write_published("gibson-2plus-resnet50.pth", blind_tensors())
    for number, command in enumerate(commands("docs/matterport3d.md")):
        if not command.startswith("ablate"):
            out = f"--out {number}" * ("pth" in command)
            ipk(f"{briefly(command)} --task.max-steps 2 {out}")
    assert Path("runs/ipk/agent.safetensors").is_file()


def test_the_simulators_snippet():
    names = {}
    exec(blocks("docs/simulator.md", "python")[0], names)
    assert names["observation"]["rgb"].shape == (128, 128, 3)


def test_a_controller_of_ones_own_is_improved_on_a_task_of_ones_own(ipk, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    files, steps = blocks("docs/own_task.md", "python"), commands("docs/own_task.md")
    assert "".join(files).count("\n") + len(steps) <= 30
    for text in files:
        Path(text.split()[1]).write_text(text)
    for command in steps:
        ipk(command)
    before, after = (
        json.loads(Path(f"runs/{name}/summary.json").read_text())["return"]
        for name in ("steer", "boat/eval")
    )
    assert before < 2 * after < 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
