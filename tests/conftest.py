import os
from importlib.util import find_spec
from pathlib import Path

import pytest

from ipk_lab.cli import main

# Before any kernel is imported. The tests never touch the user's own cache.
os.environ.setdefault("IPK_CACHE", str(Path(__file__).parents[1] / ".pytest_cache" / "ipk"))

if find_spec("habitat_sim"):
    # Exports and torch.optim import Triton, which crashes once software GL has loaded its LLVM.
    import torch._dynamo  # noqa: F401


@pytest.fixture(autouse=True)
def seeded_torch():
    import torch

    torch.manual_seed(0)
    torch.set_num_threads(1)


@pytest.fixture(scope="session")
def reference():
    """Real scenes and recordings from Habitat, in the layout of its data folder."""
    if not os.environ.get("IPK_REFERENCE_DATA"):
        pytest.skip("IPK_REFERENCE_DATA does not name a folder of Habitat's scenes and recordings")
    return Path(os.environ["IPK_REFERENCE_DATA"]).resolve()


@pytest.fixture(params=["builtin", "habitat"])
def backend(request):
    if request.param == "habitat":
        pytest.importorskip("habitat_sim", reason="habitat-sim is not installed")
    return request.param


@pytest.fixture
def ipk(capsys, tmp_path, monkeypatch):
    """Run the command in this process, in an empty folder. Returns what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(command, *words, fails=False):
        capsys.readouterr()
        try:
            main([*command.split(), *map(str, words)])
            code = 0
        except SystemExit as end:
            code = end.code
        printed = capsys.readouterr()
        assert bool(code) == fails, printed.err
        return printed.err if fails else printed.out

    return run
