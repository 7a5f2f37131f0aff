import json
from pathlib import Path

import pytest
import torch

from ipk import checkpoint
from ipk_lab.run_folder import newest_checkpoint

SHORT = "--steps 128 --sac.initial-steps 64 --ddqn.initial-steps 64"


def summary(folder):
    return json.loads(Path(folder, "summary.json").read_text())


def weights(run):
    return checkpoint.load(Path(run, "agent.safetensors"))["agent"]["weights"]


@pytest.mark.parametrize(
    "preset",
    [
        "left_turn/ddqn_prior",
        "left_turn/ipk",
        "left_turn/ddqn --learner tabular",
        "tracking/mdsac_prior",
        "tracking/ipk",
    ],
)
def test_a_preset_trains_and_is_scored(ipk, preset):
    ipk(f"train {preset} {SHORT} --out run")
    ipk("eval run --count 2 --out eval")
    assert {"episodes", "success", "collision"} <= set(summary("eval"))


@pytest.mark.parametrize("env", ["LeftTurn-v0", "Tracking-v0"])
def test_filming_changes_no_score(ipk, env):
    ipk(f"eval rule --env driving:{env} --count 2 --out plain")
    ipk(f"eval rule --env driving:{env} --count 2 --video 1 --out filmed")
    assert summary("plain") == summary("filmed")
    assert sorted(file.name for file in Path("filmed/videos").iterdir()) == ["0.mp4", "0.png"]


def test_mdsac_resumes_bit_for_bit_and_takes_its_style_at_run_time(ipk):
    train = "train tracking/mdsac --sac.initial-steps 64"
    ipk(f"{train} --steps 256 --out whole")
    ipk(f"{train} --steps 128 --out halves")
    ipk(f"{train} --steps 256 --out halves")
    torch.testing.assert_close(weights("whole"), weights("halves"), rtol=0, atol=0)
    for style in -100, 100:
        ipk(f"eval whole --count 1 --style {style} --out style{style}")
    assert summary("style-100")["style"] == -100
    assert summary("style-100")["return"] != summary("style100")["return"]
    ipk("eval whole --count 1 --video 1 --tracking.obstacles false --out filmed")
    assert Path("filmed/styles.png").is_file()
    assert "from -100 to 100" in ipk("eval whole --style 101 --out bad", fails=True)
    assert "has no styles" in ipk("eval rule --style 5 --out bad", fails=True)


@pytest.mark.parametrize("learner", ["ddqn", "ddqn --prior rule", "tabular"])
def test_a_discrete_learner_resumes_with_all_that_it_saved(ipk, learner):
    """SUMO's episodes restart, so what is compared is the state as saved and as loaded."""
    command = f"train left_turn/ddqn {SHORT} --learner {learner}"
    ipk(f"{command} --out first")
    ipk(f"{command} --start-from first --steps 0 --out second")
    for run in "first", "second":
        loop = newest_checkpoint(Path(run))["loop"]
        checkpoint.save(Path(f"{run}.state"), {part: loop[part] for part in ("learner", "average")})
    assert Path("first.state").read_bytes() == Path("second.state").read_bytes()
    assert "Resuming" in ipk(f"{command} --steps 192 --out first")


def test_learning_goes_on_from_another_runs_weights_and_buffer(ipk):
    ipk(f"train left_turn/ddqn {SHORT} --out first")
    onward = f"train left_turn/ddqn {SHORT} --start-from first --left-turn.junctions town"
    ipk(f"{onward} --out second")
    saved = checkpoint.load(next(Path("second/checkpoints").iterdir()))
    assert saved["loop"]["learner"]["buffer"]["added"] == saved["agent"]["steps"] == 256
    assert "ddqn.hidden" in ipk(f"{onward} --ddqn.hidden 8 --out third", fails=True)


def test_a_learner_names_the_actions_that_it_needs(ipk):
    assert "discrete actions" in ipk("train gym/ddqn --env Pendulum-v1 --out run", fails=True)
