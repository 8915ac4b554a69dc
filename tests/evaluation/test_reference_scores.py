import pytest

import raingym
import raingym_agents
from helpers.envs import published_report
from raingym.evaluation.protocol import anchors, reference_scores, rescale
from raingym_agents.reference import means, reports

FLOOD_NIGHT = "FloodNight-v0"


def test_flood_nights_anchors_are_the_means_of_the_published_episodes_and_those_still_play_the_same():
    """Its expert makes the day's search, which the test below runs on all 100 episodes."""
    for name, episodes in (("random", 100), ("expert", 8)):
        published = published_report(FLOOD_NIGHT, name)["returns"]
        assert (len(published), sum(published) / 100) == (100, pytest.approx(reference_scores()[FLOOD_NIGHT][name]))
        played = raingym.evaluate(raingym_agents.make(name, FLOOD_NIGHT), FLOOD_NIGHT, episodes=episodes)
        assert played.returns == published[:episodes]


@pytest.mark.parametrize("env_id", [env_id for env_id in raingym.IDS if env_id != FLOOD_NIGHT])
@pytest.mark.slow
def test_the_reference_scores_are_what_the_agents_score_now(env_id):
    played = reports(env_id)
    measured = means(played)
    assert measured == pytest.approx(reference_scores()[env_id])
    assert [rescale(measured[name], anchors(env_id)) for name in ("random", "expert")] == pytest.approx([0, 1])
    if env_id == "Boomshine-v0":  # its calibration, checked here so that the costly campaigns are played once
        assert 0.5 <= played["expert"].success_rate <= 0.95
        assert played["random"].success_rate == 0
