"""Our policies for sb3-contrib's algorithms. Saved models name this module and its classes, so neither may move."""

from typing import Any

import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from torch import nn

from raingym_agents.training.networks import GridActor


class RelativeScores(nn.Module):
    """Action scores in which the `usual` actions together count as one, beside each action that is only rarely open.

    A masked action gets no gradient. With a plain layer the usual actions' scores grow as play improves, until the rare
    ones are never tried again: Story's policy stops buying before it has learned what a purchase is worth.
    """

    usual: torch.Tensor

    def __init__(self, scores: nn.Module, usual: list[bool]) -> None:
        super().__init__()
        self.scores = scores
        self.register_buffer("usual", torch.tensor(usual), persistent=False)

    def forward(self, latent: torch.Tensor) -> torch.Tensor:
        scores = self.scores(latent)
        return scores - self.usual * scores[:, self.usual].logsumexp(dim=1, keepdim=True)


class RareActionsPolicy(MaskableActorCriticPolicy):
    """MaskablePPO's policy with `RelativeScores`. Untrained, it leaves a shop as often as it buys any one thing."""

    def __init__(self, *arguments: Any, usual: list[bool], **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.action_net = RelativeScores(self.action_net, usual)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return {**super()._get_constructor_parameters(), "usual": self.get_buffer("action_net.usual").tolist()}


class GridMaskable(GridActor, MaskableActorCriticPolicy):
    """MaskablePPO's policy with `GridScores` as its actor."""


class QuickLstmPolicy(RecurrentActorCriticPolicy):
    """RecurrentPPO's policy, with the same results in less time.

    sb3-contrib steps the LSTM in a Python loop if any sequence of a minibatch begins an episode. Its buffer cuts the
    sequences there, so it is enough to wipe their first states.
    """

    @staticmethod
    def _process_sequence(features: torch.Tensor, lstm_states: Any, episode_starts: torch.Tensor, lstm: nn.LSTM) -> Any:
        hidden, cell = lstm_states
        starts = episode_starts.reshape(hidden.shape[1], -1).clone()
        kept, starts[:, 0] = 1 - starts[:, :1], 0
        return RecurrentActorCriticPolicy._process_sequence(features, (kept * hidden, kept * cell), starts, lstm)
