import pytest

from raingym.benchmark.protocol import normalize, reference_scores
from raingym_agents.reference import measure


def test_the_reference_scores_are_what_the_agents_score_now(env_id):
    measured = measure(env_id)
    assert measured == pytest.approx(reference_scores()[env_id])
    assert [normalize(env_id, measured[name]) for name in ("random", "expert")] == pytest.approx([0, 1])
