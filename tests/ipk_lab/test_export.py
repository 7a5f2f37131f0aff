from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch

from ipk.interaction import Interaction
from ipk_lab.agents import build_agent, find_agent, stored_config
from ipk_lab.domain import domain_of
from ipk_lab.options import as_plain, parse


@pytest.mark.parametrize(
    ("preset", "style"),
    [("tracking/mdsac_prior", -60), ("left_turn/ddqn_prior", 0), ("gym/sac", 0)],
)
def test_the_exported_actions_are_the_agents(ipk, preset, style):
    ipk(f"train {preset} --steps 512 --sac.initial-steps 64 --ddqn.initial-steps 64 --out run")
    ipk("export run --out agent.onnx")
    session, record = onnxruntime.InferenceSession("agent.onnx"), find_agent("run")
    trained = stored_config(record)
    config = parse(type(trained), as_plain(trained) | {"style": style})
    run = Interaction(domain_of(config).make_env(1), 0)
    agent = build_agent(record, config, run.env, torch.device("cpu"))
    run.start({})
    actions = []
    for _ in range(150):
        seen = run.observation
        inputs = seen if isinstance(seen, dict) else {"observation": seen}
        (exported,) = session.run(None, inputs | ({"style": np.float32([style])} if style else {}))
        action, _ = agent.act(seen, {}, run.random)
        np.testing.assert_allclose(exported, action, atol=1e-3)
        run.step(action, {})
        actions.append(action)
    assert len(np.unique(actions)) > 2


def test_what_cannot_be_exported_says_so(ipk):
    assert "driving and gymnasium" in ipk("export pretrained --out a.onnx", fails=True)
    assert "ends in .onnx" in ipk("export pretrained --out a.safetensors", fails=True)
    assert not list(Path().iterdir())
