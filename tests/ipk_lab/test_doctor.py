import shutil
from pathlib import Path

import pytest

from ipk_lab.cli import main
from tests.support.parity import RECORDINGS

EPISODES = RECORDINGS / "episodes.json.gz"


def test_a_sound_dataset_passes(ipk):
    printed = ipk("doctor --protocol standard --episodes", EPISODES, "--scenes", RECORDINGS)
    assert "scene house: renders" in printed
    assert "FAILED" not in printed


def test_every_fault_is_named(ipk, capsys):
    shutil.copy(RECORDINGS / "house.navmesh", ".")
    Path("house.glb").write_bytes((RECORDINGS / "house.glb").read_bytes()[:999])
    assert "checks failed" in ipk("doctor --scenes nowhere --episodes", EPISODES, fails=True)
    with pytest.raises(SystemExit):
        main(["doctor", "--episodes", str(EPISODES), "--scenes", "."])
    assert "scene house: FAILED. Cannot read the scene" in capsys.readouterr().out
    with pytest.raises(SystemExit):
        main(["doctor", "--device", "cuda:99"])
    assert "device: FAILED. There is no GPU 99" in capsys.readouterr().out
