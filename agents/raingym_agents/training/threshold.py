"""Boomshine's policy for long runs. Saved models name this module and its classes, so neither may move.

It scores every cell, and clicks the best one once its score passes a threshold. With one softmax over waiting and the
256 clicks, PPO soon settles on clicking at once or at the last moment. Here it explores when and where apart.
"""

from typing import Any

import torch
from stable_baselines3.common.distributions import CategoricalDistribution
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import create_mlp
from stable_baselines3.common.type_aliases import Schedule
from torch import nn

from raingym.games.boomshine.observe import GRID
from raingym_agents.training.networks import CELLS

RINGS = (0, 1, 2, 3, 4.5, 6.5)  # radii in cells. The kernel is a weighted sum of these, so it is round and smooth
RAMPS = (1 / 16, 1 / 4, 1 / 2, 1, 2)  # the threshold is piecewise linear in each status feature, and bends here
THRESHOLD_STEP = 0.1  # it moves this much slower than the kernel, or it would run away before the critic is of use
FIRST_WAIT_ODDS = 2.0  # their logarithm, in an untrained policy
FIRST_SHARPNESS = 1.0  # likewise


class Ramps(nn.Module):
    """A fixed layer of ReLUs: each cell's heat and its lack of heat, then the ramps of each status feature."""

    columns: torch.Tensor
    slopes: torch.Tensor
    starts: torch.Tensor

    def __init__(self, inputs: int) -> None:
        super().__init__()
        units = [(cell, slope, start) for slope, start in ((1.0, 0), (-1.0, 1)) for cell in range(CELLS)]
        units += [(column, -1 / end, 1) for column in range(CELLS, inputs) for end in RAMPS]
        for name, values in zip(("columns", "slopes", "starts"), zip(*units, strict=True), strict=True):
            self.register_buffer(name, torch.tensor(values), persistent=False)
        self.in_features, self.out_features = inputs, len(units)

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        """What the ReLUs are given."""
        return torch.addcmul(
            self.starts, observations.gather(1, self.columns.expand(len(observations), -1)), self.slopes
        )


class RingScores(nn.Module):
    """A linear layer from the ramps to the threshold, which is the score of waiting, and the score of each cell."""

    rings: torch.Tensor
    middle: torch.Tensor

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.in_features = inputs
        places = torch.cartesian_prod(*[torch.arange(GRID) - (GRID - 1) / 2] * 2)
        radii = torch.tensor(RINGS)[:, None, None]
        rings = torch.exp(-((((places[:, None] - places).norm(dim=2) - radii) / (radii / 4).clamp(min=0.5)) ** 2) / 2)
        rings /= rings.sum(dim=1).amax(dim=1)[:, None, None]
        rings -= rings.mean(dim=1, keepdim=True)  # heat counts as far as it is above the mean
        self.register_buffer("rings", rings.flatten(1), persistent=False)
        self.register_buffer("middle", 1 - (places / (GRID / 2)).square().mean(dim=1), persistent=False)
        self.kernels = nn.Parameter(torch.zeros(2, len(RINGS)))
        self.centring = nn.Parameter(torch.zeros(()))
        self.threshold = nn.Parameter(torch.zeros(inputs - 2 * CELLS))

    def forward(self, ramps: torch.Tensor) -> torch.Tensor:
        cells = ramps[:, : 2 * CELLS] @ (self.kernels @ self.rings).view(-1, CELLS) + self.centring * self.middle
        threshold = FIRST_WAIT_ODDS + THRESHOLD_STEP * (ramps[:, 2 * CELLS :] * self.threshold).sum(dim=1, keepdim=True)
        return torch.cat([threshold, cells], dim=1)


class ScoresAndCritic(nn.Module):
    """Takes the place of Stable-Baselines3's `MlpExtractor`. The critic sees the status and the best cell's score."""

    def __init__(self, inputs: int, layers: list[int], activation: type[nn.Module]) -> None:
        super().__init__()
        self.ramps = Ramps(inputs)
        self.scores = RingScores(self.ramps.out_features)
        seen = self.ramps.out_features - 2 * CELLS + 2
        self.critic = nn.Sequential(*create_mlp(seen, -1, layers, activation))
        self.latent_dim_pi, self.latent_dim_vf = 1 + CELLS, [seen, *layers][-1]

    def forward(self, observations: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        ramps = self.ramps(observations).relu_()
        scores = self.scores(ramps)
        best = scores.detach()[:, 1:].amax(dim=1, keepdim=True) / (self.scores.kernels.detach().norm() + 0.1)
        hottest = observations[:, :CELLS].amax(dim=1, keepdim=True) / 4
        return scores, self.critic(torch.cat([ramps[:, 2 * CELLS :], best - 1, hottest - 1], dim=1))

    def forward_actor(self, observations: torch.Tensor) -> torch.Tensor:
        return self(observations)[0]

    def forward_critic(self, observations: torch.Tensor) -> torch.Tensor:
        return self(observations)[1]


class WhenAndWhere(CategoricalDistribution):
    """The odds of a click follow the best score's lead over the threshold. The best action has the highest score."""

    def __init__(self, scores: torch.Tensor, sharpness: torch.Tensor) -> None:
        super().__init__(1 + CELLS)
        self.scores, (when, where) = scores, sharpness.exp()
        threshold, cells = scores.split([1, CELLS], dim=1)
        waiting = when * (threshold - cells.amax(dim=1, keepdim=True))
        logits = torch.cat([waiting, (where * cells).log_softmax(dim=1)], dim=1)
        self.distribution = torch.distributions.Categorical(logits=logits, validate_args=False)

    def mode(self) -> torch.Tensor:
        return self.scores.argmax(dim=1)

    def sample(self) -> torch.Tensor:
        """One draw for each row. torch's own way takes one for each action, and a quarter of a run's time."""
        totals = self.distribution.probs.cumsum(dim=1)
        return torch.searchsorted(totals, (1 - torch.rand_like(totals[:, :1])) * totals[:, -1:])[:, 0]


class ThresholdPolicy(ActorCriticPolicy):
    """PPO's policy with `RingScores` as its actor. `net_arch` shapes the critic."""

    def _build(self: Any, lr_schedule: Schedule) -> None:
        self.mlp_extractor = ScoresAndCritic(self.features_dim, self.net_arch, self.activation_fn)
        self.value_net = nn.Linear(self.mlp_extractor.latent_dim_vf, 1)
        self.sharpness = nn.Parameter(torch.tensor([0, FIRST_SHARPNESS]))
        self.optimizer = self.optimizer_class(self.parameters(), lr=lr_schedule(1), **self.optimizer_kwargs)

    def _get_action_dist_from_latent(self, latent_pi: torch.Tensor) -> WhenAndWhere:
        return WhenAndWhere(latent_pi, self.sharpness)
