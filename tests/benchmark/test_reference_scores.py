import pytest

from raingym.benchmark.protocol import normalize, reference_scores
from raingym_agents.reference import means, reports


def test_the_reference_scores_are_what_the_agents_score_now(env_id):
    played = reports(env_id)
    measured = means(played)
    assert measured == pytest.approx(reference_scores()[env_id])
    assert [normalize(env_id, measured[name]) for name in ("random", "expert")] == pytest.approx([0, 1])
    if env_id == "Boomshine-v0":  # its calibration, checked here so that the costly campaigns are played once
        assert 0.5 <= played["expert"].success_rate <= 0.95
        assert played["random"].success_rate == 0
