"""Commands that share a folder. A lock that the test holds stands for another machine's."""

from pathlib import Path

from ipk_lab.domain import Trials
from ipk_lab.parts import play_in_parts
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


def test_a_part_whose_holder_dies_is_taken_over():
    held = try_lock(Path("parts/1_of_2.lock"))
    trials = Trials([{"episode": 0}, {"episode": 1}], [0, 1])
    rows = play_in_parts(lambda some: held.release() or some.labels, trials, 2, Path("parts"))
    assert rows == trials.labels


def test_parts_do_not_outlive_an_edited_path(ipk):
    command, times = "eval rule --env driving:Tracking-v0 --tracking.paths path.csv", []
    for metres in 2, 4:
        Path("path.csv").write_text(f"0,0\n{metres},0")
        ipk(f"{command} --count 2 --parts 2 --out o")
        times.append(float(read_table(Path("o/episodes.csv"))[0]["time"]))
    assert times[1] > 1.5 * times[0]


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
