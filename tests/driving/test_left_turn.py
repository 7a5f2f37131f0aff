import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import check_env

from driving.left_turn.junctions import LAYOUTS, write_network, write_routes
from driving.left_turn.mpc import TurnMPC
from driving.left_turn.recogniser import hands_back, takes_over
from driving.left_turn.rule import GapRule
from driving.left_turn.task import Ego
from driving.left_turn.timing import spare_seconds, time_to_cover
from ipk.errors import UsageError

APPROACHING = Ego(20, 22, 40, 10, 0, 6, 0, 90, 0)


def make(**settings):
    return gymnasium.make("driving:LeftTurn-v0", actions="continuous", **settings).unwrapped


def never_yield(seen):
    return torch.ones(1, 1)


def drive(env, controller, seed):
    (observation, info), is_over = env.reset(seed=seed), False
    while not is_over:
        action = controller({name: torch.tensor(part[None]) for name, part in observation.items()})
        observation, _, *ends, info = env.step(action[0].numpy())
        is_over = any(ends)
    return info


def test_it_passes_gymnasiums_checker():
    check_env(gymnasium.make("driving:LeftTurn-v0").unwrapped)


def test_times_to_cover_a_distance():
    metres, speeds = torch.tensor([[5.0, 0], [15, 0], [-1, 3], [12, 7]]).T
    assert time_to_cover(metres, speeds, torch.tensor(5.0)).tolist() == pytest.approx([2, 4, 0, 2])


def test_spare_seconds_are_negative_only_where_two_share_a_zone():
    theirs = torch.tensor([[5.0, 6], [0, 1.5], [3, 5]]).T
    assert spare_seconds(torch.tensor([2.0, 4]), theirs).tolist() == [1, 0.5, -1]


@pytest.mark.parametrize(
    ("change", "link", "expected"),
    [
        ({}, "m", True),
        ({}, "g", True),
        ({}, "G", False),
        ({}, "r", False),
        ({"to_line": 50}, "m", False),
        ({"leader_gap": 8}, "g", False),
    ],
)
def test_the_learner_gets_only_unprotected_turns(change, link, expected):
    assert takes_over(APPROACHING._replace(**change), link) == expected


def test_a_changing_signal_takes_the_wheel_back_only_with_room_to_stop():
    assert hands_back(APPROACHING, "y")
    assert not hands_back(APPROACHING._replace(to_line=5), "y")
    assert not hands_back(APPROACHING, "g")


@pytest.mark.parametrize("junction", LAYOUTS)
def test_never_yielding_crashes_and_the_rule_crosses(junction):
    env = make(junctions=[junction], densities=["high"])
    assert any(drive(env, never_yield, seed)["collision"] for seed in range(12))
    assert sum(drive(env, GapRule(), seed)["success"] for seed in range(4)) >= 3


def test_the_mpc_crosses():
    assert all(drive(make(), TurnMPC(), seed)["success"] for seed in range(3))


def test_a_full_drive_passes_the_wheel_to_and_fro():
    env = make(junctions=["town"], densities=["low"])
    assert drive(env, GapRule(), 0)["success"]
    is_agents = [moment.turn is not None for moment in env.film()]
    assert np.diff(np.int8(is_agents)).clip(0).sum() == 2
    assert not is_agents[0]


def test_two_environments_in_one_process_do_not_disturb_each_other():
    def observations(other):
        env, seen = make(), []
        env.reset(seed=5)
        for _ in range(4):
            other()
            seen.append(env.step([-0.3])[0]["conflicts"].tolist())
        return seen

    alone = observations(lambda: None)
    assert np.any(alone)
    assert observations(make().reset) == alone


def test_a_network_of_ones_own(tmp_path):
    net, routes = write_network("t", tmp_path), write_routes("t", "low", tmp_path)
    text, own = routes.read_text(), {"net": str(net), "routes": str(routes)}
    assert drive(make(**own), GapRule(), 0)["success"]
    for old, new, message in [
        ('id="ego"', 'id="mine"', "needs a route for our car"),
        ("SC CW", "SC CE", "no left turn"),
        ("SC CW", "SC nowhere", "SUMO cannot run"),
    ]:
        routes.write_text(text.replace(old, new))
        with pytest.raises(UsageError, match=message):
            make(**own).reset()
