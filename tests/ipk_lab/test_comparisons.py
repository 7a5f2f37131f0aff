from pathlib import Path

import pytest

from ipk_lab.studies.comparisons import (
    Comparison,
    ReportConfig,
    early_collisions,
    paired_difference,
    steps_to_reach,
)
from ipk_lab.studies.results import Run


def evaluated(*spl, log=(), first_episode=0):
    run = Run(Path(), list(log), {"return": 10})
    vars(run)["episodes"] = [
        {"episode": first_episode + index, "spl": value} for index, value in enumerate(spl)
    ]
    return run


@pytest.mark.parametrize(("target", "steps"), [(0.5, 0), (0.6, 30), (0.75, None)])
def test_a_level_must_hold_for_two_evaluations(target, steps):
    means = 0.5, 0.7, 0.55, 0.6, 0.8
    points = [{"steps": 10 * index, "mean": mean} for index, mean in enumerate(means)]
    assert steps_to_reach(points, target) == steps


def test_collisions_are_counted_over_lines_of_unequal_length():
    log = [{"steps": n, "train/collided": share} for n, share in ((10, 0.5), (40, 0.1), (60, 0.2))]
    assert early_collisions(Run(Path(), log, None), 50) == pytest.approx(5 + 3 + 2)
    assert early_collisions(Run(Path(), log, None), 70) is None


def test_pairing_removes_what_seeds_and_episodes_share():
    priors = [evaluated(0.0, 0.5), evaluated(0.3, 0.8)]
    ours = [evaluated(0.1, 0.6), evaluated(0.4, 0.9), evaluated(0.1, 0.6)]
    assert list(paired_difference(ours, priors, "spl").values()) == pytest.approx([0.1] * 3)


def test_the_target_is_above_the_baseline_and_other_episodes_are_not_paired():
    log = [
        {"steps": n, "total_steps": n, "seconds": 6 * n, "eval/spl": spl, "eval/return": value}
        for n, spl, value in ((0, 0.4, 1), (10, 0.55, 9.6), (20, 0.7, 9.8), (30, 0.7, 10))
    ]
    arms = {
        "ours": [evaluated(0.7, log=log)],
        "prior": [evaluated(0.5)],
        "elsewhere": [evaluated(0.5, first_episode=1)],
    }
    scores = [{"arm": arm, "spl": runs[0].by_episode("spl")[0]} for arm, runs in arms.items()]
    comparison = Comparison(arms, scores, ReportConfig(None, "ours", "prior", 0.1))
    assert comparison.learning() == [
        {"arm": "ours", "steps": 30, "minutes": 3, "final_return": 10}
        | {"steps_to_converge": 10, "lowest_spl": 0.4, "steps_to_target": 20}
    ]
    (difference,) = comparison.differences()
    assert (difference["arm"], difference["steps_to_match"]) == ("prior", 10)
