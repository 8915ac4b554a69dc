"""Our policies for sb3-contrib's algorithms. Saved models name this module and its classes, so neither may move."""

from typing import Any

import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from stable_baselines3.common.torch_layers import MlpExtractor
from stable_baselines3.common.type_aliases import Schedule
from torch import nn

from raingym_agents.training.networks import GridActor


class WithInputs(nn.Sequential):
    """Layers whose output has their input's positive part beside it."""

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return torch.cat([super().forward(inputs), inputs.relu()], dim=1)


class RelativeScores(nn.Module):
    """Action scores in which the `usual` actions together count as one, beside each action that is only rarely open.

    A masked action gets no gradient. With a plain layer its score drifts as play improves, until it is never tried
    again: Story's policy stops buying. So the rare actions are scored from the inputs, which learning does not move.
    """

    usual: torch.Tensor

    def __init__(self, scores: nn.Linear, inputs: int, usual: list[bool]) -> None:
        super().__init__()
        self.scores, self.rare = scores, nn.Linear(inputs, len(usual))
        nn.init.zeros_(self.rare.weight)
        nn.init.zeros_(self.rare.bias)
        self.register_buffer("usual", torch.tensor(usual), persistent=False)

    def forward(self, latent: torch.Tensor) -> torch.Tensor:
        hidden, inputs = latent.split([self.scores.in_features, self.rare.in_features], dim=1)
        scores = self.scores(hidden)
        return torch.where(self.usual, scores - scores[:, self.usual].logsumexp(dim=1, keepdim=True), self.rare(inputs))


class RareActionsPolicy(MaskableActorCriticPolicy):
    """MaskablePPO's policy with `RelativeScores`. Untrained, it leaves a shop as often as it buys any one thing."""

    def __init__(self, *arguments: Any, usual: list[bool], **keywords: Any) -> None:
        self._usual = usual
        super().__init__(*arguments, **keywords)

    def _build(self: Any, lr_schedule: Schedule) -> None:
        super()._build(lr_schedule)
        self.mlp_extractor.policy_net = WithInputs(*self.mlp_extractor.policy_net)
        self.action_net = RelativeScores(self.action_net, self.features_dim, self._usual)
        self.optimizer = self.optimizer_class(self.parameters(), lr=lr_schedule(1), **self.optimizer_kwargs)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return {**super()._get_constructor_parameters(), "usual": self._usual}


class GridMaskable(GridActor, MaskableActorCriticPolicy):
    """MaskablePPO's policy with `GridScores` as its actor."""


class QuickLstmPolicy(RecurrentActorCriticPolicy):
    """RecurrentPPO's policy, with the observation beside the LSTM's output, so that the memory need not carry it.

    sb3-contrib steps the LSTM in a Python loop if any sequence of a minibatch begins an episode. Its buffer cuts the
    sequences there, so it is enough, and far quicker, to wipe their first states.
    """

    def _build_mlp_extractor(self: Any) -> None:
        inputs = self.lstm_output_dim + self.features_dim
        self.mlp_extractor = MlpExtractor(inputs, self.net_arch, self.activation_fn, self.device)

    @staticmethod
    def _process_sequence(features: torch.Tensor, lstm_states: Any, episode_starts: torch.Tensor, lstm: nn.LSTM) -> Any:
        hidden, cell = lstm_states
        starts = episode_starts.reshape(hidden.shape[1], -1).clone()
        kept, starts[:, 0] = 1 - starts[:, :1], 0
        recalled, states = RecurrentActorCriticPolicy._process_sequence(
            features, (kept * hidden, kept * cell), starts, lstm
        )
        return torch.cat([recalled, features], dim=1), states
