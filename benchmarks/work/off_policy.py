"""Updates a second of SAC, DQN and MBPO. Each side has the better of one thread and all."""

from functools import partial
from types import SimpleNamespace

import gymnasium
import numpy as np
import torch

from benchmarks.work.timing import rate
from ipk.dynamics import ModelConfig
from ipk.interaction import Interaction
from ipk.precision import mixed_precision
from ipk.team import Team
from ipk_lab.config import Config
from ipk_lab.domain import domain_of
from ipk_lab.learners import build_loop
from ipk_lab.machine import choose_device, cores, use_threads
from ipk_lab.options import parse
from ipk_lab.presets import read_preset

KNOWN = 1000  # random transitions in the buffer
SAC_BATCH, DQN_BATCH = 256, 128
MODEL = ModelConfig()  # the MBPO paper's ensemble
MBPO_WIDTH, MBPO_UPDATES = 256, 1000  # between two fits of the model


def _best_rate(step, seconds, warm_up=20):
    rates = []
    for threads in {1, cores()}:
        use_threads(threads)
        rates.append(rate(step, seconds / 2, warm_up))
    return max(rates)


def our_learner(preset, settings):
    config = parse(Config, read_preset(preset) | settings)
    device = choose_device(config.device)
    interaction = Interaction(domain_of(config).make_env(1), 0)
    loop = build_loop(config, None, interaction, Team.join(device), device)
    loop.start()
    while loop.steps < KNOWN:
        loop.advance(KNOWN)
    return loop.learner


def _our_sac_settings(width):
    return {"sac.hidden": [width] * 2, "sac.layer_norm": False, "sac.initial_steps": KNOWN + 1}


def our_sac(width, seconds, mixed):
    with mixed_precision(mixed):
        return _best_rate(our_learner("gym/sac", _our_sac_settings(width)).update, seconds)


def our_dqn(width, seconds, mixed):
    plain = {"ddqn.hidden": [width] * 2, "ddqn.double": False, "ddqn.prioritised": False}
    with mixed_precision(mixed):
        return _best_rate(our_learner("gym/ddqn", plain).update, seconds)


def sb3_sac(width, seconds):
    from stable_baselines3 import SAC

    return _sb3(partial(SAC, env="Pendulum-v1"), {"net_arch": [width] * 2}, SAC_BATCH, seconds)


def sb3_dqn(width, seconds):
    from stable_baselines3 import DQN

    def activation():  # as in our network
        return torch.nn.Sequential(torch.nn.LayerNorm(width, 1e-5, False), torch.nn.ReLU())

    network = {"net_arch": [width] * 2, "activation_fn": activation}
    return _sb3(partial(DQN, env="CartPole-v1"), network, DQN_BATCH, seconds)


def _sb3(learner, network, batch, seconds, at_a_time=10):
    model = learner("MlpPolicy", policy_kwargs=network, learning_starts=KNOWN, device="cpu")
    model.learn(KNOWN)
    return at_a_time * _best_rate(partial(model.train, at_a_time, batch), seconds, warm_up=2)


def our_mbpo(seconds, mixed):
    model = {f"model.{name}": value for name, value in vars(MODEL).items()}
    learner = our_learner("gym/mbpo", _our_sac_settings(MBPO_WIDTH) | model)

    def cycle():
        learner.fitted_at = 0
        for _ in range(MBPO_UPDATES):
            learner.update()

    with mixed_precision(mixed):
        return MBPO_UPDATES * _best_rate(cycle, seconds, warm_up=0)


def mbrl_lib(seconds):
    """Its MBPO's own parts, held to as many gradient steps and rollouts as ours."""
    from mbrl import models, util
    from mbrl.algorithms.mbpo import rollout_model_and_populate_sac_buffer
    from mbrl.planning import RandomAgent
    from mbrl.planning.sac_wrapper import SACAgent
    from mbrl.third_party.pytorch_sac_pranz24 import SAC
    from mbrl.util.replay_buffer import BootstrapIterator, TransitionIterator

    env = gymnasium.make("Pendulum-v1")
    real, imagined = (util.ReplayBuffer(10**5, (3,), (1,)) for _ in range(2))
    util.common.rollout_agent_trajectories(env, KNOWN, RandomAgent(env), {}, replay_buffer=real)
    shape = len(MODEL.hidden), MODEL.members, MODEL.hidden[0]
    silu = {"_target_": "torch.nn.SiLU"}
    ensemble = models.GaussianMLP(4, 4, "cpu", *shape, False, "random_model", False, silu)
    model = models.OneDTransitionRewardModel(ensemble, normalize=True, num_elites=MODEL.elites)
    trainer = models.ModelTrainer(model)
    world = models.ModelEnv(env, model, lambda action, state: torch.zeros(len(state), 1).bool())
    settings = SimpleNamespace(gamma=0.99, tau=0.005, alpha=0.2, lr=1e-3, target_entropy=None)
    vars(settings).update(policy="Gaussian", target_update_interval=1, device="cpu")
    vars(settings).update(automatic_entropy_tuning=True, hidden_size=MBPO_WIDTH)
    sac = SAC(3, env.action_space, settings)

    def cycle():
        model.update_normalizer(real.get_all())
        rows = np.random.randint(KNOWN, size=MODEL.fit_steps * MODEL.batch_size)
        batches = BootstrapIterator(real.get_all()[rows], MODEL.batch_size, MODEL.members)
        holdout = TransitionIterator(real.sample(KNOWN // 10), MODEL.batch_size)
        trainer.train(batches, holdout, num_epochs=1, silent=True)
        rollouts = True, MODEL.horizon, MODEL.rollouts
        rollout_model_and_populate_sac_buffer(world, real, SACAgent(sac), imagined, *rollouts)
        for update in range(MBPO_UPDATES):
            sac.update_parameters(imagined, SAC_BATCH, update, reverse_mask=True)

    return MBPO_UPDATES * _best_rate(cycle, seconds, warm_up=0)
