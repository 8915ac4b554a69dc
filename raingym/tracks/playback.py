"""Playing a run's stored test episodes again, to see that its report is true."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from raingym.checks import as_builtin, brief
from raingym.envs.core import Core
from raingym.envs.observations import observer
from raingym.envs.simulator import Simulator
from raingym.envs.snapshot import records_of
from raingym.envs.standing import standing_of
from raingym.evaluation.protocol import EPISODES, TEST_SEEDS, Anchors
from raingym.evaluation.report import Episode, Report, summarize
from raingym.replay.from_actions import replays_from
from raingym.replay.replay import Replay
from raingym.tracks import actions

SEEDS = list(TEST_SEEDS[:EPISODES])
# Of a report, all that follows from the actions, but for sentences that a later release may word in another way.
COMPARED = (
    *("on_protocol", "settings", "split", "events", "success_rate"),
    *("mean_length", "std_return", "return_interval", "anchors", "normalized", "normalized_interval"),
)


class Playback:
    """A run's stored actions, played again. It raises ValueError unless each episode ends as the report says."""

    def __init__(self, report: Report, stored: str, keywords: Mapping[str, Any]) -> None:
        """`keywords` are those of the run's track."""
        if list(report.seeds) != SEEDS or len(report.lengths) != EPISODES:
            raise ValueError(f"its episodes are not those of the first {EPISODES} test seeds")
        core = Core(report.id, 1, **keywords)
        self._game, self._continuous = core.game, core.action_set.own_continuous
        self._report, self._is_randomized = report, bool(keywords.get("randomize"))
        self._actions = actions.decode(stored, report.lengths, len(core.game.axes) if self._continuous else 0)
        settings = {name: value for name, value in keywords.items() if name not in observer.KEYWORDS}
        self._played = self._play(settings | {"continuous": self._continuous})
        for number, (episode, claim) in enumerate(zip(self._played, report.returns, strict=True), 1):
            if not episode.end.is_over:
                raise ValueError(f"episode {number} is cut short: its actions end before its game does")
            if episode.end.score != claim:
                raise ValueError(f"episode {number} claims a score of {claim:g}, and earns {episode.end.score}")

    def check_report(self, anchors: Anchors | None = None) -> None:
        """Raise ValueError unless the rest of the report is true as well."""
        claimed, played = self._report, summarize(self._game, self._played, None, None, {}, anchors)
        if claimed.rules not in (None, played.rules):
            raise ValueError(f"it was played under other rules than those of {claimed.id} here")
        # The settings of a user's own track may be off protocol, and its drawing them is one more reason. No other is.
        if len(claimed.off_protocol) > len(played.off_protocol) + self._is_randomized:
            raise ValueError(f"the episodes are off protocol: {'; '.join(claimed.off_protocol)}")
        for name in COMPARED:
            claim, truth = as_builtin(getattr(claimed, name)), as_builtin(getattr(played, name))
            if not _agrees(claim, truth):
                raise ValueError(f"its report has {name}={brief(claim)}, and its actions give {brief(truth)}")

    def replays(self, player: str) -> list[Replay]:
        starts = [(each.end.seed, each.end.settings) for each in self._played]
        return replays_from(self._game.id, self._continuous, starts, self._actions, player=player)

    def _play(self, keywords: Mapping[str, Any]) -> list[Episode]:
        """The simulator plays a whole plan in one call, and observes nothing. The last step shows where each ends."""
        simulator = Simulator(self._game.id, **keywords)
        states = simulator.reset(SEEDS)[0]
        for slot, own in enumerate(self._actions):
            if len(own) > 1:
                states[slot] = simulator.rollout(states[slot : slot + 1], own[np.newaxis, :-1])[0]
        for slot in np.flatnonzero(simulator.info(states)["terminated"]).tolist():
            raise ValueError(f"the game of episode {slot + 1} ends before its actions do")
        states = simulator.step(states, np.array([own[-1] for own in self._actions]))[0]
        ends = (standing_of(self._game, record) for record in records_of([simulator.unpack(states)], self._game))
        return [Episode(end, len(own)) for end, own in zip(ends, self._actions, strict=True)]


def _agrees(claim: Any, truth: Any) -> bool:
    """A later release may add a setting or an event, and sums of floats may differ in their last bits."""
    if isinstance(claim, dict) and isinstance(truth, dict):
        return all(name in truth and _agrees(value, truth[name]) for name, value in claim.items())
    if isinstance(claim, list | tuple) and isinstance(truth, list | tuple):
        return len(claim) == len(truth) and all(map(_agrees, claim, truth))
    if isinstance(claim, float) and isinstance(truth, float):
        return math.isclose(claim, truth, rel_tol=1e-9, abs_tol=1e-9)
    return bool(claim == truth)
