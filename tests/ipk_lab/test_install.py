import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.commands import environment

ROOT = Path(__file__).parents[2]
PACKAGES = "baselines", "configs", "driving", "habitat_ext", "ipk", "ipk_lab"


def files(folder):
    found = (file for name in PACKAGES for file in (folder / name).rglob("*.*"))
    return {file.relative_to(folder) for file in found if file.suffix != ".pyc"}


def test_an_install_holds_every_file_and_runs_without_writing_to_itself(tmp_path):
    source, site = tmp_path / "source", tmp_path / "我的 packages"
    for name in PACKAGES:
        shutil.copytree(ROOT / name, source / name)
    for name in "pyproject.toml", "README.md", "LICENSE":
        shutil.copy(ROOT / name, source)
    pip = "-m pip install --no-index --no-deps --no-build-isolation --no-compile --target"
    subprocess.run([sys.executable, *pip.split(), site, source], check=True)
    installed = files(site)
    assert {Path(str(file).replace("ipk_lab/configs", "configs")) for file in installed} == {
        file for file in files(ROOT) if "ipk_lab/configs" not in str(file)
    }

    command = [site / "bin/ipk", "train", "gym/sac", "--steps", "10", "--out", "运行 1"]
    variables = environment(PYTHONPATH=site, IPK_CACHE=tmp_path / "cache")
    subprocess.run(command, cwd=tmp_path, env=variables, check=True)
    assert (tmp_path / "运行 1/agent.safetensors").is_file()
    assert files(site) == installed


@pytest.mark.parametrize(
    ("missing", "command", "extra"),
    [
        ("libsumo", "eval rule --env driving:LeftTurn-v0", "driving"),
        ("casadi", "eval mpc --env driving:Tracking-v0", "driving"),
        ("onnxscript", "export pretrained", "onnx"),
        ("numba_cuda", "eval rule --backend cuda", "cuda"),
    ],
)
def test_a_missing_extra_is_named(ipk, monkeypatch, missing, command, extra):
    monkeypatch.setitem(sys.modules, missing, None)
    assert f"ipk-nav[{extra}]" in ipk(f"{command} --out out.onnx", fails=True)
