"""What the docs say that the shipped policy has learned on RaindropNight-v0."""

import numpy as np

import raingym
import raingym_agents
from raingym.evaluation.protocol import ladder

NIGHT = "RaindropNight-v0"
DROP_FEATURES = np.arange(18) < 10


def test_it_scores_as_much_with_the_drops_blanked_out():
    ppo = raingym_agents.make("ppo", NIGHT)
    blind = raingym.evaluate(lambda seen: ppo.predict(np.where(DROP_FEATURES, 0, seen))[0], NIGHT, batched=True)
    assert blind.return_interval[1] > ladder(NIGHT)["ppo"]


def test_it_takes_the_action_of_the_blind_greedy_agent_nine_times_in_ten():
    ppo, greedy = (raingym_agents.make(name, NIGHT) for name in ("ppo", "greedy"))
    agreement = []

    def compare(seen):
        actions = ppo.predict(seen)[0]
        agreement.append(actions == greedy.predict(np.where(DROP_FEATURES, np.nan, seen))[0])
        return actions

    raingym.evaluate(compare, NIGHT, episodes=10, batched=True)
    assert np.mean(agreement) > 0.9
