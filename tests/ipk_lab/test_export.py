import copy
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch

from ipk.interaction import Interaction
from ipk_lab.agents import build_agent
from ipk_lab.domain import domain_of
from ipk_lab.options import as_plain, parse
from ipk_lab.records import find_agent, stored_config
from tests.support.parity import RECORDINGS

HOUSE = {"episodes": str(RECORDINGS / "episodes.json.gz"), "scenes": str(RECORDINGS)}
BRIEFLY = "--steps 512 --sac.initial-steps 64 --ddqn.initial-steps 64"


def assert_exported_alike(name, settings, steps=150):
    session, record = onnxruntime.InferenceSession("agent.onnx"), find_agent(name)
    trained = stored_config(record)
    config = parse(type(trained), as_plain(trained) | settings)
    run = Interaction(domain_of(config).make_env(1), 0)
    agent = build_agent(record, config, run.env, torch.device("cpu"))
    run.start(agent.initial_state(1))
    actions, states_agree = [], []
    for _ in range(steps):
        seen = run.observation
        known = seen if isinstance(seen, dict) else {"observation": seen}
        known = known | {f"state.{name}": values for name, values in run.state.items()}
        known |= {"style": np.float32([config.style]), "uniform": copy.copy(run.random).uniform()}
        exported, *after = session.run(None, {x.name: known[x.name] for x in session.get_inputs()})
        action, state = agent.act(seen, run.state, run.random)
        for output, values in zip(session.get_outputs()[1:], after, strict=True):
            ours = state[output.name.removeprefix("next_state.")]
            states_agree.append(np.allclose(values, ours, atol=1e-3))
        saw_the_same = all(states_agree[len(states_agree) - len(after) :])
        np.testing.assert_allclose(exported, action, atol=1e-3 if saw_the_same else 1e-2)
        run.step(action, state)
        actions.append(action)
    assert len(np.unique(actions)) > 2
    assert len(states_agree) == steps * len(run.state)
    # An obstacle on the line between two sectors may fall to either side.
    assert sum(states_agree) >= 0.99 * len(states_agree)


@pytest.mark.parametrize(
    ("preset", "style"),
    [("tracking/mdsac_prior", -60), ("left_turn/ddqn_prior", 0), ("gym/sac", 0)],
)
def test_the_exported_actions_are_the_agents(ipk, preset, style):
    ipk(f"train {preset} {BRIEFLY} --out run")
    ipk("export run --out agent.onnx")
    assert_exported_alike("run", {"style": style})


@pytest.mark.parametrize(
    ("flags", "memory"), [("", "memory"), ("--prior rule --task.actions continuous", "rule_side")]
)
def test_ipk_is_exported_with_its_priors_memory(ipk, flags, memory):
    house = (f"--{name}={value}" for name, value in HOUSE.items())
    ipk(f"train pointnav/ipk {BRIEFLY} {flags} --out run", *house)
    assert f"state.{memory}" in ipk("export run --out agent.onnx")
    assert_exported_alike("run", HOUSE)


def test_what_cannot_be_exported_says_so(ipk):
    assert "not a trained agent" in ipk("export rule --out a.onnx", fails=True)
    assert "ends in .onnx" in ipk("export pretrained --out a.safetensors", fails=True)
    assert not list(Path().iterdir())
