"""A learner that learns nothing and costs nothing, for the tests of all that learners share.

After `updates` updates, its policy always takes action `updates % 3`. `python -m helpers.fake_learner` is the command.
"""

import time
from pathlib import Path

import numpy as np

from raingym.policies.network import Network
from raingym_agents.sweeps import workers
from raingym_agents.training.learners.base import Learner
from raingym_agents.training.learners.spec import USUAL, LearnerSpec
from raingym_agents.training.learners.table import LEARNERS

SPEC = LearnerSpec(
    name="fake-it",
    learner="helpers.fake_learner:Fake",
    keys={key: USUAL[key] for key in ("n_steps", "gamma")},
    recipes={"quick": Path(__file__).with_suffix(".toml")},
)
HANGS = 1  # with this gamma, a run that was not resumed hangs after its first update
_work = workers._work


class Fake(Learner):
    updates = 0

    def learn(self, steps, after_update):
        n_envs, n_steps = self.plan.recipe["n_envs"], self.plan.recipe["n_steps"]
        envs = self.make_envs(n_envs, autoreset_mode="SameStep")
        envs.reset(seed=self.plan.seeds(self.steps).envs)
        hangs = self.plan.recipe["gamma"] == HANGS and not self.steps
        while self.steps + n_envs * n_steps <= steps:
            for _ in range(n_steps):
                envs.step(np.zeros(n_envs, int))
            self.steps, self.updates = self.steps + n_envs * n_steps, self.updates + 1
            after_update({"train/updates": self.updates})
            if hangs:
                time.sleep(600)
        envs.close()

    def policy(self):
        envs = self.make_envs(1)
        inputs, actions = np.prod(envs.single_observation_space.shape), envs.single_action_space.n
        layer = np.zeros((inputs, actions), np.float32), np.eye(actions, dtype=np.float32)[self.updates % 3]
        return Network([layer], "relu", "argmax")

    def save(self, archive):
        archive.writestr("updates", str(self.updates))

    def load(self, archive):
        self.updates = int(archive.read("updates"))


def work(*arguments):
    LEARNERS[SPEC.name] = SPEC
    _work(*arguments)


def install(monkeypatch):
    """Put it in the table, here and in a sweep's workers."""
    monkeypatch.setitem(LEARNERS, SPEC.name, SPEC)
    monkeypatch.setattr(workers, "_work", work)


if __name__ == "__main__":
    from helpers import fake_learner
    from raingym_cli import main

    LEARNERS[SPEC.name], workers._work = SPEC, fake_learner.work
    main()
