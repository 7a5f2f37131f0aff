"""Commands that share a folder. A lock that the test holds stands for another machine's."""

from pathlib import Path

from ipk_lab.run_folder import try_lock
from ipk_lab.scoring import read_table
from tests.support.commands import running

RULE = "eval rule --episodes houses:train:2 --task.max-steps 30 --count 10"


def test_an_evaluation_in_parts_equals_the_whole(ipk):
    ipk(f"{RULE} --out whole")
    command = f"ipk {RULE} --parts 4 --threads 1 --out parts"
    with running(command, "first") as first, running(command, "second") as second:
        assert first.wait(120) == second.wait(120) == 0
    for name in "episodes.csv", "summary.json":
        assert Path("parts", name).read_text() == Path("whole", name).read_text()


def test_a_part_is_left_to_its_holder_and_never_counts_under_other_settings(ipk):
    command = f"{RULE} --parts 2 --out eval"
    ipk(command)
    before = Path("eval/episodes.csv").read_text()
    (part,) = Path("eval/parts").glob("*/2_of_2.json")
    part.unlink()
    held = try_lock(part.with_suffix(".lock"))
    assert "Other commands are playing" in ipk(command)
    held.release()
    assert "Results are in" in ipk(command)
    assert Path("eval/episodes.csv").read_text() == before
    ipk(f"{command} --task.max-steps 3")
    assert {row["steps"] for row in read_table(Path("eval/episodes.csv"))} == {"3"}


def test_a_study_leaves_held_jobs_and_the_report_to_their_holder(ipk):
    Path("study.yaml").write_text(
        "seeds: [0, 1]\nevaluation: {count: 1, env: 'driving:Tracking-v0'}\n"
        "arms: {R: {agent: rule}}"
    )
    held = try_lock(Path("out/R/seed_1.lock"))
    assert "other commands are running: 1" in ipk("ablate study.yaml --out out")
    assert Path("out/R/seed_0.done").exists() and not Path("out/report.html").exists()
    held.release()
    assert "seed 0" not in ipk("ablate study.yaml --out out")
    assert read_table(Path("out/results.csv"))[0]["seeds"] == "2"
