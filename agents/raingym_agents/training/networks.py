"""Our own parts of a network. Saved models name this module and its classes, so neither may move."""

import itertools
import math
from typing import Any

import torch
from gymnasium import spaces
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.type_aliases import Schedule
from stable_baselines3.dqn.policies import DQNPolicy, QNetwork
from torch import nn

from raingym.checks import is_sequence
from raingym.games.boomshine.observe import GRID

CELLS = GRID * GRID
KERNEL = 7  # cells a side
FIRST_WAIT = 10  # steps that an untrained policy waits, on average. At 1 in 257 it would never learn to pick its moment
ZOOM = 10  # a token's place is a share of the field, and what matters most is within a tenth of it


class SmallCnn(BaseFeaturesExtractor):
    """A few convolutions and one dense layer. The Atari network is far more than these plain pictures need.

    With a `contrast`, it sees each channel's difference from its mean, times that. A faint drop then stands out from
    any background.
    """

    def __init__(
        self, observation_space: spaces.Box, layers: list[list[int]], features: int, contrast: float = 0
    ) -> None:
        super().__init__(observation_space, features)
        self.contrast = contrast
        self.layers, channels = nn.Sequential(), observation_space.shape[0]
        for width, kernel, stride in layers:
            self.layers.extend([nn.Conv2d(channels, width, kernel, stride), nn.ReLU()])
            channels = width
        flat = self.layers(torch.zeros(1, *observation_space.shape)).numel()
        self.layers.extend([nn.Flatten(), nn.Linear(flat, features), nn.ReLU()])

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        if self.contrast:
            observations = (observations - observations.mean(dim=(2, 3), keepdim=True)).mul_(self.contrast)
        return self.layers(observations)


class SetNetwork(BaseFeaturesExtractor):
    """For tokens: one small network reads each row beside the first, and its outputs are pooled over the rows.

    They are pooled twice: by their maximum, and as a sum of pulls towards the things nearby, without which Flood is not
    learned in a short run. Neither the things' order nor the padding matters. `places` are the columns of x and y.
    """

    def __init__(self, observation_space: spaces.Box, layers: list[int], places: list[int]) -> None:
        super().__init__(observation_space, layers[0] + 3 * layers[-1])
        self.places, inputs = list(places), observation_space.shape[1] + len(places)
        self.first, self.things = nn.Linear(inputs, layers[0]), nn.Linear(inputs, layers[0], bias=False)
        self.layers = nn.Sequential(nn.ReLU())
        for before, after in itertools.pairwise(layers):
            self.layers.extend([nn.Linear(before, after), nn.ReLU()])

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        real = tokens.amax(dim=2, keepdim=True) > 0
        rows = int(real.any(dim=0).sum())  # padding comes last, and most rows of a full table are padding
        tokens = torch.cat([tokens[:, :rows], torch.tanh(ZOOM * tokens[:, :rows, self.places])], dim=2)
        first = self.first(tokens[:, 0])
        each = self.layers(self.things(tokens) + first[:, None]) * real[:, :rows]
        offsets = ZOOM * tokens[:, 1:, self.places[-2:]]  # in a stack, the newest frame's
        pulls = 2 * nn.functional.normalize(offsets, dim=2) * torch.exp(-offsets.norm(dim=2, keepdim=True))
        return torch.cat([first.relu(), each.max(dim=1).values, (pulls.mT @ each[:, 1:]).flatten(1)], dim=1)


class GridScores(nn.Module):
    """Boomshine's 257 action scores, with one small kernel shared by all the cells.

    A dense layer has to learn for each cell afresh that a crowd is worth a click. This is linear too, so it exports as
    a dense layer.
    """

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.in_features = inputs
        self.kernel = nn.Parameter(torch.zeros(KERNEL * KERNEL))
        self.cell_bias = nn.Parameter(torch.zeros(CELLS))
        self.status = nn.Linear(inputs - CELLS, 2)  # what it adds to waiting, and to every click
        nn.init.zeros_(self.status.weight)
        nn.init.zeros_(self.status.bias)

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        grid, status = observations[:, :CELLS].reshape(-1, GRID, GRID), self.status(observations[:, CELLS:])
        grid = grid - grid.mean(dim=(1, 2), keepdim=True)  # or the kernel's sum would swamp the choice to wait
        # A convolution, but as one product for each row of the kernel: torch's is very slow with a single channel.
        columns = torch.arange(GRID, device=grid.device)
        offsets = columns[:, None] - columns + KERNEL // 2
        within = (offsets >= 0) & (offsets < KERNEL)
        bands = self.kernel.view(KERNEL, KERNEL)[:, offsets.clamp(0, KERNEL - 1)] * within
        padded = nn.functional.pad(grid, (0, 0, KERNEL // 2, KERNEL // 2)).flatten(1)
        cells = padded.unfold(1, KERNEL * GRID, GRID) @ bands.flatten(0, 1)
        return torch.cat([status[:, :1], cells.flatten(1) + self.cell_bias + status[:, 1:]], dim=1)


class GridActor:
    """Makes `GridScores` the actor of the actor-critic policy that it is mixed into. `net_arch` shapes the critic."""

    net_arch: Any
    action_net: Any

    def _build(self: Any, lr_schedule: Schedule) -> None:
        if is_sequence(self.net_arch):
            self.net_arch = {"pi": [], "vf": list(self.net_arch)}
        super()._build(lr_schedule)  # type: ignore[misc]
        self.action_net = GridScores(self.features_dim)
        nn.init.constant_(self.action_net.status.bias[:1], math.log(FIRST_WAIT * CELLS))
        keywords = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        self.optimizer = self.optimizer_class(self.parameters(), **keywords)


class GridActorCritic(GridActor, ActorCriticPolicy):
    """PPO's policy with `GridScores` as its actor."""


class GridDqn(DQNPolicy):
    """DQN's policy with `GridScores` as its Q-network."""

    def make_q_net(self) -> QNetwork:
        network = super().make_q_net()
        network.q_net = nn.Sequential(GridScores(network.features_dim))
        return network
