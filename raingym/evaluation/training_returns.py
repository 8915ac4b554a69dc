"""Noticing a wrapper that a saved model does not record, by the returns of its last training episodes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from raingym import games
from raingym.evaluation.playing import Player
from raingym.evaluation.protocol import VALIDATION_SEEDS
from raingym.evaluation.report import Episode
from raingym.evaluation.statistics import mean_interval
from raingym.policies.missing_wrappers import ADVICE
from raingym.policies.policy import Policy, warn

LEAST_EPISODES, TRIAL_EPISODES = 10, 32
SHORTFALL = 2 / 3  # a model's last updates may have made it worse, but seldom by this much


def shortfall(policy: Policy, env_id: str, played: Sequence[Episode]) -> list[str]:
    """The reason, if a model that played with no wrapper cannot do what it did in training. It warns of it.

    A low score proves nothing, since the model trained with random actions, and maybe in another id or other settings.
    So a model that scores low plays once more, as it trained.
    """
    training = policy.training
    if training is None or training.explore is None or training.wrappers is not None:
        return []
    if len(training.last_episodes) < LEAST_EPISODES or not all(episode.end.is_over for episode in played):
        return []
    rewards, lengths = np.transpose(training.last_episodes)
    are_scores = (rewards == rewards.round()).all()  # if not, a wrapper changed them, and only the lengths can tell
    what, then = ("return", rewards) if are_scores else ("length", lengths)
    least = SHORTFALL * min(mean_interval(then) or ())

    def measured(episodes: Sequence[Episode]) -> np.ndarray:
        return np.array([episode.end.score if are_scores else episode.length for episode in episodes])

    trained_id = training.env_id or env_id
    if least <= 0 or measured(played).mean() >= least or trained_id not in games.ids():
        return []
    settings = games.load(trained_id).settings
    keywords = {
        name: value for name, value in policy.env_keywords.items() if name not in (*settings, "split", "randomize")
    }
    as_trained = replace(policy, decide=training.explore, env_keywords={**training.keywords, **keywords})
    now = measured(Player(as_trained, trained_id).play(VALIDATION_SEEDS[:TRIAL_EPISODES]))
    if max(mean_interval(now) or ()) >= least:
        return []
    reason = (
        f"the agent's mean {what} was {then.mean():.1f} at the end of training, and is {now.mean():.1f} when it plays "
        f"{trained_id} in the same way, so it was probably trained under a wrapper"
    )
    warn(f"The score may be far too low: {reason}. {ADVICE}")
    return [reason]
