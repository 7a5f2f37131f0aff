"""Import published DD-PPO weights and habitat-baselines checkpoints."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor

from baselines.ddppo.policy import ActorCritic, NetworkConfig
from baselines.ddppo.resnet import DESIGNS, Backbone, Design
from baselines.ddppo.torch_file import read_torch_file
from habitat_ext.habitat_config import task_from_habitat
from habitat_ext.task import Task
from ipk.errors import UsageError

_BLOCK = re.compile(r"net\.visual_encoder\.backbone\.layer([1-4])\.(\d+)\.(.*)")
_STEM_LAYERS = 4
_SENSORS: dict[int, Any] = {0: (), 1: ("depth",), 3: ("rgb",), 4: ("rgb", "depth")}  # by channels


class Imported(NamedTuple):
    task: Task
    network: NetworkConfig
    weights: dict[str, Tensor]
    steps: int  # 0 where the file does not say


def import_checkpoint(path: Path) -> Imported:
    content = read_torch_file(path)
    try:
        return _convert(content)
    except (UsageError, ValueError) as error:
        raise UsageError(f"Cannot use the checkpoint {path}. {error}") from None
    except (AttributeError, LookupError, TypeError) as error:
        raise UsageError(f"{path} is not a PointNav policy of DD-PPO's kind: {error!r}.") from None


def _convert(content: dict[str, Any]) -> Imported:
    stored = content.get("state_dict", content)
    tensors = {
        name.removeprefix("actor_critic."): tensor.float() for name, tensor in stored.items()
    }
    stem = tensors.get("net.visual_encoder.backbone.conv1.0.weight")
    sensors = _SENSORS[0 if stem is None else stem.shape[1]]
    task = _task(content.get("config"))
    if not set(sensors) <= set(task.sensors):
        raise UsageError("Its network takes other images than its config's RGB and depth.")
    task = replace(task, sensors=sensors)

    gates, memory = tensors["net.state_encoder.rnn.weight_hh_l0"].shape
    depths = _stage_depths(tensors)
    network = NetworkConfig(
        encoder=_backbone(tensors, depths) if sensors else "resnet18",
        width=len(tensors["net.visual_fc.1.weight"]) if sensors else memory,
        rnn="lstm" if gates == 4 * memory else "gru",
        memory=memory,
        layers=sum(name.startswith("net.state_encoder.rnn.weight_hh_l") for name in tensors),
        channel_order=_channel_order(content, stored) if len(sensors) > 1 else ("depth", "rgb"),
    )
    weights = {_our_name(name, depths): tensor for name, tensor in tensors.items()}
    _check(weights, task, network)
    return Imported(task, network, weights, int(content.get("extra_state", {}).get("step", 0)))


def _task(config: dict[str, Any] | None) -> Task:
    """Published weights have no config: they are for the standard protocol."""
    if config is None:
        return Task()
    if "habitat" not in config:
        raise UsageError("It is from habitat-baselines 0.2.2 or older, which is not supported.")
    policy = config["habitat_baselines"]["rl"]["policy"]
    if policy.get("main_agent", policy).get("obs_transforms"):
        raise UsageError("It was trained on resized or cropped images, which is not supported.")
    return task_from_habitat(config["habitat"])


def _channel_order(content: dict[str, Any], stored: dict[str, Tensor]) -> Any:
    """Depth comes first from habitat-baselines 0.2.3; the names lose their prefix in 0.2.4."""
    if "model_args" in content:
        return "rgb", "depth"
    if "config" in content or not next(iter(stored)).startswith("actor_critic."):
        return "depth", "rgb"
    raise UsageError("With neither model_args nor config, the order of RGB and depth is unknown.")


def _stage_depths(tensors: dict[str, Tensor]) -> tuple[int, ...]:
    blocks = {match.group(1, 2) for name in tensors if (match := _BLOCK.fullmatch(name))}
    return tuple(sum(stage == number for stage, _ in blocks) for number in "1234")


def _backbone(tensors: dict[str, Tensor], depths: tuple[int, ...]) -> Backbone:
    first = "net.visual_encoder.backbone.layer1.0."
    found = Design(
        depths, f"{first}convs.6.weight" in tensors, f"{first}se.excite.0.bias" in tensors
    )
    for name, design in DESIGNS.items():
        if design == found:
            return name
    raise UsageError(f"Its encoder is none of {', '.join(DESIGNS)}.")


def _our_name(name: str, depths: tuple[int, ...]) -> str:
    if block := _BLOCK.fullmatch(name):
        index = _STEM_LAYERS + sum(depths[: int(block[1]) - 1]) + int(block[2])
        part = block[3].replace("convs", "path").replace("downsample", "shortcut")
        return f"encoder.vision.{index}.{part.replace('se.excite', 'gate')}"
    end = _STEM_LAYERS + sum(depths)
    prefixes = {
        "net.prev_action_embedding.": "encoder.last_action.",
        "net.tgt_embeding.": "encoder.goal.",
        "net.visual_encoder.running_mean_and_var._var": "encoder.norm.variance",
        "net.visual_encoder.running_mean_and_var._": "encoder.norm.",
        "net.visual_encoder.backbone.conv1.": "encoder.vision.",
        "net.visual_encoder.compression.0.": f"encoder.vision.{end}.",
        "net.visual_encoder.compression.1.": f"encoder.vision.{end + 1}.",
        "net.visual_fc.1.": f"encoder.vision.{end + 4}.",
        "net.state_encoder.": "",
        "action_distribution.linear.": "actor.",
        "critic.fc.": "critic.",
    }
    for theirs, ours in prefixes.items():
        if name.startswith(theirs):
            return ours + name.removeprefix(theirs)
    raise UsageError(f"Its tensor {name} is no part of DD-PPO's PointNav network.")


def _check(weights: dict[str, Tensor], task: Task, network: NetworkConfig) -> None:
    with torch.device("meta"):
        wanted = ActorCritic(task, network).state_dict()
    for name in [*wanted, *weights]:
        if name not in wanted or name not in weights or wanted[name].shape != weights[name].shape:
            raise UsageError(f"It does not fit DD-PPO's {network.encoder} network at {name}.")
        if not weights[name].isfinite().all():
            raise UsageError(f"Its weights at {name} are not finite.")
