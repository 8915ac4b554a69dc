"""Playing a policy's episodes to their end: many at once, or one at a time if the policy needs that."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import gymnasium
import numpy as np

from raingym.envs.observations.dicts import rows_of
from raingym.envs.snapshot import State
from raingym.evaluation import learning_wrappers
from raingym.evaluation.batches import ActionLog, NativeBatch, Wrap, WrappedSingles, joined, make_batch
from raingym.evaluation.report import Episode
from raingym.evaluation.slips import Slipping, Slips
from raingym.evaluation.stages import StageLog
from raingym.policies.calls import copy_of, refusing_exit
from raingym.policies.missing_wrappers import missing_wrappers
from raingym.policies.policy import Observations, Policy
from raingym.policies.preprocessing import fitted
from raingym.replay.recorder import Recorder
from raingym.replay.replay import Replay

BATCH = 250  # episodes played at once


@dataclass
class Player:
    """A policy whose `env_keywords` are complete, and how it is to play. Stages are noted only with no `wrap`."""

    policy: Policy
    env_id: str
    wrap: Wrap | None = None
    epsilon: float = 0
    keeps_actions: bool = False
    notes_stages: bool = False
    recorded: list[list[Replay]] = field(init=False, default_factory=list)  # by episode, under a `wrap`
    _log: ActionLog | None = field(init=False, default=None)  # of the last batch, under a vector `wrap`
    doubts: list[str] = field(init=False)  # after `play`, each reason to distrust its scores
    batch: NativeBatch | WrappedSingles = field(init=False)  # the last that it played in

    @property
    def step_cap(self) -> int | None:
        cap = self.policy.env_keywords.get("max_episode_steps") or -1
        return int(cap) if cap > 0 else None

    def play(self, seeds: Sequence[int], states: Sequence[State] = ()) -> list[Episode]:
        """An episode for each seed. With `states`, each begins from its state."""
        size, wrap = 1 if self.policy.one_at_a_time else BATCH, self.wrap and self._wrapped
        is_reused = size == 1 and wrap is None  # making an env takes as long as a short episode
        episodes, drifts = list[Episode](), list[np.ndarray]()
        with contextlib.ExitStack() as closing:
            for start in range(0, len(seeds), size):
                some = list(seeds[start : start + size])
                if start == 0 or not is_reused:
                    closing.close()
                    self.batch = make_batch(self.env_id, len(some), self.policy.env_keywords, wrap)
                    closing.callback(self.batch.close)
                if start == 0:
                    policy = fitted(self.policy, self.env_id, *self.batch.spaces)
                    self.doubts = [*policy.doubts, *missing_wrappers(policy, self.batch.env, *self.batch.spaces)]
                witnesses = self.batch.witnesses(learning_wrappers.EPISODES - len(drifts)) if wrap else []
                episodes += self._play_batch(policy, some, states[start : start + size])
                for witness in witnesses:  # its repeats must not add to a list that already has its replay
                    self.recorded = [own.copy() or own for own in self.recorded]
                    drifts += list(witness.drifts(self.batch.bare))
        self.doubts += learning_wrappers.doubts(drifts)
        for number, own in enumerate(self.recorded):
            if own:  # a wrapper may take several of the game's steps for each of the agent's
                episodes[number] = episodes[number]._replace(length=len(own[0]), actions=own[0].actions)
        return episodes

    def _wrapped(self, env: Any) -> Any:
        """Slips and the recorder go under the caller's wrappers, where the actions are those that reach the game."""
        assert self.wrap
        if self.keeps_actions and isinstance(env, gymnasium.Env):
            self.recorded.append([])
            recorder = Recorder(env, self.recorded[-1].append)
            return self.wrap(Slipping(recorder, self.epsilon) if self.epsilon else recorder)
        self._log = ActionLog(env) if self.keeps_actions else None
        return self.wrap(self._log or env)

    def _play_batch(self, policy: Policy, seeds: list[int], states: Sequence[State]) -> list[Episode]:
        core, observations = self.batch.core, self.batch.reset(seeds)
        if states:
            observations = self.batch.env.set_state(states)
        slips = Slips(self.epsilon, core.action_set, seeds) if self.epsilon and not self.wrap else None
        log = StageLog(core) if self.notes_stages else None
        with refusing_exit():
            if policy.one_at_a_time:
                return [self._alone(policy, rows_of(observations, 0), slips, log)]
            return self._together(policy, observations, len(seeds), slips, log)

    def _alone(self, policy: Policy, observation: Observations, slips: Slips | None, log: StageLog | None) -> Episode:
        choose, step = policy.start_alone(self.batch.masks), self.batch.step_alone
        kept, keeps_actions, length = [], self.keeps_actions and not self.wrap, 0
        while True:
            action = slips.of_one(choose(observation)) if slips else choose(observation)
            observation, has_ended = step(action)
            length += 1
            if keeps_actions:
                kept.append(copy_of(action).reshape(1, *self.batch.core.action_space.shape))
            if has_ended:
                return self._ended(0, length, kept, log)
            if log:
                log.note_step()

    def _together(
        self, policy: Policy, observations: Observations, count: int, slips: Slips | None, log: StageLog | None
    ) -> list[Episode]:
        actor, kept, played, length = policy.start(count), [], dict[int, Episode](), 0
        running, starting = np.ones(count, bool), np.ones(count, bool)
        while len(played) < count:
            actions = actor.act(joined(observations), starting, self.batch.masks, running)
            actions = slips(actions) if slips else actions
            observations, ended = self.batch.step(actions, running)
            length += 1
            if self.keeps_actions and not self.wrap:
                kept.append(actions.reshape(count, *self.batch.core.action_space.shape))
            for slot in (ended & running).nonzero()[0].tolist():
                played[slot] = self._ended(slot, length, kept, log)
            if log:
                log.note_step()
            running, starting = running & ~ended, np.zeros(count, bool)
        return [played[slot] for slot in range(count)]

    def _ended(self, slot: int, length: int, kept: list[np.ndarray], log: StageLog | None) -> Episode:
        if self._log:
            length = int(self._log.lengths[slot])
            kept = self._log.kept[:length]
        episode = Episode(self.batch.standing(slot), length, stages=log.finish(slot) if log else {})
        if not kept:
            return episode
        offered, own = self.batch.core.action_set, np.array([actions[slot] for actions in kept])
        return episode._replace(actions=offered.to_own(offered.checked(own, (length,))))
