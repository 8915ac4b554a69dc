"""The one network of ours that needs sb3-contrib. Saved models name this module and its class, so neither may move."""

from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy

from raingym_agents.training.networks import GridActor


class GridMaskable(GridActor, MaskableActorCriticPolicy):
    """MaskablePPO's policy with `GridScores` as its actor."""
