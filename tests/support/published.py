"""Made-up checkpoints in the layout of the published DD-PPO weights."""

import argparse

import numpy as np
import torch


def blind_tensors(memory=16):
    """The smallest policy that habitat-baselines has: a goal, the last action and a GRU."""
    shapes = {
        "net.prev_action_embedding.weight": (5, 32),
        "net.tgt_embeding.weight": (32, 3),
        "net.tgt_embeding.bias": (32,),
        "net.state_encoder.rnn.weight_ih_l0": (3 * memory, 64),
        "net.state_encoder.rnn.weight_hh_l0": (3 * memory, memory),
        "net.state_encoder.rnn.bias_ih_l0": (3 * memory,),
        "net.state_encoder.rnn.bias_hh_l0": (3 * memory,),
        "action_distribution.linear.weight": (4, memory),
        "action_distribution.linear.bias": (4,),
        "critic.fc.weight": (1, memory),
        "critic.fc.bias": (1,),
    }
    return seeded_tensors(shapes.items())


def seeded_tensors(shapes):
    """The weights that the reference data's policies were recorded with."""
    random, tensors = np.random.RandomState(0), {}
    for name, shape in shapes:
        noise = random.standard_normal(shape)
        if len(shape) > 1 and not name.endswith(("_mean", "_var")):
            values = noise / np.sqrt(np.prod(shape[1:]))
        else:
            values = name.endswith(("weight", "_var", "_count")) + 0.1 * noise
        tensors[name] = torch.tensor(values, dtype=torch.float32)
    return tensors


def write_published(path, tensors):
    content = {
        "state_dict": {f"actor_critic.{name}": tensor for name, tensor in tensors.items()},
        "model_args": argparse.Namespace(hidden_size=512, rnn_type="LSTM"),
    }
    torch.save(content, path, _use_new_zipfile_serialization=False)
    return path
