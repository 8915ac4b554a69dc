"""Playing a policy's episodes to their end: many at once, or one at a time if the policy needs that."""

import contextlib
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from raingym.envs.snapshot import State
from raingym.evaluation import learning_wrappers
from raingym.evaluation.batches import Batch, NativeBatch, Wrap, make_batch, single_env
from raingym.evaluation.report import Episode
from raingym.evaluation.slips import Slips
from raingym.evaluation.stages import StageLog
from raingym.policies.calls import copy_of, refusing_exit
from raingym.policies.missing_wrappers import missing_wrappers
from raingym.policies.policy import Observations, Policy
from raingym.policies.preprocessing import fitted

BATCH = 250  # episodes played at once


@dataclass
class Player:
    """A policy whose `env_keywords` are complete, and how it is to play. `epsilon` and stages go with no `wrap`."""

    policy: Policy
    env_id: str
    wrap: Wrap | None = None
    epsilon: float = 0
    keeps_actions: bool = False
    notes_stages: bool = False
    doubts: list[str] = field(init=False)  # after `play`, each reason to distrust its scores
    batch: Batch = field(init=False)  # the last that it played in

    def play(self, seeds: Sequence[int], states: Sequence[State] = ()) -> list[Episode]:
        """An episode for each seed. With `states`, each begins from its state."""
        size = 1 if self.policy.one_at_a_time else BATCH
        is_reused = size == 1 and self.wrap is None  # making an env takes as long as a short episode
        episodes: list[Episode] = []
        drifts: list[np.ndarray] = []
        with contextlib.ExitStack() as closing:
            for start in range(0, len(seeds), size):
                some = list(seeds[start : start + size])
                if start == 0 or not is_reused:
                    closing.close()
                    self.batch = make_batch(self.env_id, len(some), self.policy.env_keywords, self.wrap)
                    closing.callback(self.batch.close)
                if start == 0:
                    policy = fitted(self.policy, self.env_id, *self.batch.spaces)
                    self.doubts = [*policy.doubts, *missing_wrappers(policy, self.batch.env, *self.batch.spaces)]
                wanted = learning_wrappers.EPISODES - len(drifts) if self.wrap else 0
                witnesses = self.batch.witnesses(wanted) if wanted else []
                episodes += self._play_batch(policy, some, states[start : start + size])
                for witness in witnesses:
                    with contextlib.closing(self._bare_env(len(some))) as bare:
                        drifts += list(witness.drifts(bare))
        if learning_wrappers.have_learned(drifts):
            warnings.warn(learning_wrappers.ADVICE, stacklevel=2)
            self.doubts.append(learning_wrappers.REASON)
        return episodes

    def _play_batch(self, policy: Policy, seeds: list[int], states: Sequence[State]) -> list[Episode]:
        core, observations = self.batch.core, self.batch.reset(seeds)
        if states:
            observations = self.batch.env.set_state(states)
        slips = Slips(self.epsilon, core.action_set, seeds) if self.epsilon else None
        log = StageLog(core) if self.notes_stages else None
        with refusing_exit():
            if policy.one_at_a_time:
                return [self._alone(policy, self.batch.first_of(observations), slips, log)]
            return self._together(policy, observations, len(seeds), slips, log)

    def _alone(self, policy: Policy, observation: Observations, slips: Slips | None, log: StageLog | None) -> Episode:
        choose, step = policy.start_alone(self.batch.masks), self.batch.step_alone
        kept, keeps_actions, length = [], self.keeps_actions, 0
        while True:
            action = slips(copy_of(choose(observation))[np.newaxis])[0] if slips else choose(observation)
            if keeps_actions:
                kept.append(copy_of(action).ravel())
            observation, has_ended = step(action)
            length += 1
            if has_ended:
                episode = Episode(self.batch.standing(0), length, stages=log.finish(0) if log else {})
                return episode._replace(actions=np.array(kept)) if kept else episode
            if log:
                log.note_step()

    def _together(
        self, policy: Policy, observations: Observations, count: int, slips: Slips | None, log: StageLog | None
    ) -> list[Episode]:
        actor, kept, played, length = policy.start(count), [], dict[int, Episode](), 0
        running, starting = np.ones(count, bool), np.ones(count, bool)
        while len(played) < count:
            actions = actor.act(observations, starting, self.batch.masks, running)
            actions = slips(actions) if slips else actions
            if self.keeps_actions:
                kept.append(actions.reshape(count, -1))
            observations, ended = self.batch.step(actions, running)
            length += 1
            for slot in (ended & running).nonzero()[0].tolist():
                played[slot] = Episode(self.batch.standing(slot), length, stages=log.finish(slot) if log else {})
            if log:
                log.note_step()
            running, starting = running & ~ended, np.zeros(count, bool)
        episodes = [played[slot] for slot in range(count)]
        if not kept:
            return episodes
        by_slot = np.stack(kept, axis=1)
        return [each._replace(actions=own[: each.length].copy()) for each, own in zip(episodes, by_slot, strict=True)]

    def _bare_env(self, count: int) -> Any:
        if isinstance(self.batch, NativeBatch):
            return NativeBatch(self.env_id, count, self.policy.env_keywords).env
        return single_env(self.env_id, self.policy.env_keywords)
