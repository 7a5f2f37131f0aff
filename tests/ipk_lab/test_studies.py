import csv
from pathlib import Path

import pytest

from ipk.errors import UsageError
from ipk_lab.presets import shipped_names
from ipk_lab.studies.plan import Overrides, read_study
from ipk_lab.studies.results import Run, curve, final_scores

STUDY = """
seeds: [0, 1]
training:
  episodes: houses:train:2
  steps: 128
  num_envs: 4
  curve: {every: 64, count: 2, episodes: "houses:val:1"}
  task: {max_steps: 20}
evaluation: {episodes: "houses:val:1", count: 3, video: 1}
report: {focus: IPK, baseline: prior, early_steps: 100}
arms:
  prior: {extends: pointnav/ddppo, workers: 1, seeds: [7]}
  IPK: {extends: pointnav/ipk, prior: prior, sac: {initial_steps: 120}}
  broken: {agent: missing, seeds: [0]}
  after broken: {agent: broken, seeds: [0]}
"""


@pytest.mark.parametrize("name", shipped_names("study"))
def test_every_shipped_study_is_valid(name):
    assert len(read_study(name, Path("out"), Overrides()).jobs) > 1


def test_seeds_take_the_priors_in_turn_and_flags_reach_every_arm(tmp_path):
    (path := tmp_path / "study.yaml").write_text(STUDY.replace("[7]", "[7, 8]"))
    overrides = Overrides([0, 1, 2], {"training": ["--steps", "1e3"]})
    jobs = [job for job in read_study(str(path), Path("out"), overrides).jobs if job.config]
    assert [Path(job.config.prior).name for job in jobs[2:]] == ["seed_7", "seed_8", "seed_7"]
    assert {job.config.steps for job in jobs} == {1000}


def test_seeds_are_averaged_at_equal_steps():
    def run(*steps, slope):
        lines = [{"steps": n, "total_steps": n, "seconds": 0, "x": slope * n} for n in steps]
        return Run(Path(), lines, None)

    points = curve([run(0, 50, 100, 150, 200, 250, slope=1), run(0, 100, 200, slope=3)], "x")
    assert [(point["steps"], point["mean"]) for point in points] == [(0, 0), (100, 200), (200, 400)]


def test_seeds_under_different_protocols_are_not_pooled():
    summaries = [{"protocol": {"sliding": sliding}, "episodes": 1} for sliding in (True, False)]
    with pytest.raises(UsageError, match="different protocols"):
        final_scores({"arm": [Run(Path(), [], summary) for summary in summaries]})


def test_a_study_survives_a_failed_arm_resumes_and_reports(ipk):
    Path("study.yaml").write_text(STUDY)
    failure = ipk("ablate study.yaml --out <b>", fails=True)
    assert "2 of 5 jobs failed" in failure
    assert "There is no agent missing" in failure
    results = list(csv.DictReader(Path("<b>/results.csv").read_text().splitlines()))
    assert [(row["arm"], row["seeds"], row["total_steps"]) for row in results] == [
        ("prior", "1", "128"),
        ("IPK", "2", "256"),
    ]
    page = Path("<b>/report.html").read_text()
    assert "<b>" not in page
    assert page.count("data:video/mp4") == 2
    assert "IPK minus each arm" in page
    for figure in "learning_spl", "training", "paths", "gaussians":
        assert f'<img alt="{figure}"' in page
    (difference,) = csv.DictReader(Path("<b>/differences.csv").read_text().splitlines())
    assert float(difference["spl"]) == pytest.approx(
        float(results[1]["spl"]) - float(results[0]["spl"]), abs=1e-5
    )

    Path("study.yaml").write_text(STUDY.split("  broken")[0])
    assert "started" not in ipk("ablate study.yaml --out <b>")
    assert "learning_spl.png" in ipk("report <b>/IPK/seed_0")

    longer = STUDY.split("  broken")[0].replace("seeds: [7]", "seeds: [7], steps: 256")
    Path("study.yaml").write_text(longer)
    assert "Its prior has trained on" in ipk("ablate study.yaml --seeds 0 --out <b>", fails=True)


def test_the_papers_study_runs_to_its_report_when_shortened(ipk):
    training = "steps 32,episodes houses:train:2,task.resolution 64,task.max-steps 8"
    training += (
        ",curve.episodes houses:val:1,curve.count 1,ppo.rollout-steps 8,sac.initial-steps 16"
    )
    flags = [f"--training.{flag}" for flag in training.split(",")]
    flags += ["--evaluation.episodes houses:val:1", "--evaluation.count 2", "--evaluation.video 0"]
    ipk(f"ablate mp3d_paper --seeds 0 --out paper {' '.join(flags)}")
    learning = csv.DictReader(Path("paper/learning.csv").read_text().splitlines())
    assert [row["arm"] for row in learning if row["final_return"]] == ["DD-PPO", "MBPO", "IPK"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("arm: {}", "Did you mean arms?"),
        ("arms: {../up: {agent: rule}}", "Its name must be"),
        ("arms: {a: {extends: gym/sac, stpes: 3}}", "Did you mean steps?"),
        ("arms: {a: {agent: rule, evaluation: {cont: 3}}}", "Did you mean count?"),
        ("arms: {a: {agent: 'own.py:act'}}", "cannot run code"),
        ("arms: {IPK: {agent: rule}}\nreport: {focus: IKP}", "names no arm IKP"),
        ("seeds: 3\narms: {a: {agent: rule}}", "like [0, 1, 2]"),
    ],
)
def test_a_wrong_study_is_refused_before_any_work(ipk, text, message):
    Path("study.yaml").write_text(text)
    assert message in ipk("ablate study.yaml --out out", fails=True)
    assert not Path("out").exists()
