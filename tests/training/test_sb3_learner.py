"""What is particular to Stable-Baselines3's algorithms."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

import raingym
from helpers.training import OFF_POLICY, SHORT, TINY, plan_for
from raingym.tracks.track import Track
from raingym_agents.training.learners.base import DivergedError
from raingym_agents.training.learners.sb3 import Sb3Learner
from raingym_agents.training.recipes import plan as plans
from raingym_agents.training.runs import advice, checkpoints, run_files, trainer

pytestmark = pytest.mark.needs("train")

RAINDROP = "Raindrop-v0"
SAMPLES = Path(__file__).parents[1] / "samples"


def learner_of(algo="ppo", **params):
    plan = plan_for(RAINDROP, algo, params={**(TINY if algo == "ppo" else OFF_POLICY), **params}, settings=SHORT)
    return Sb3Learner(plan)


def test_a_short_run_learns_to_catch():
    params = {"steps": 200_000, "n_envs": 256, "n_steps": 16, "batch_size": 1024, "evaluations": 1}
    run = trainer.train(run_files.start_run(plan := plan_for(RAINDROP, params=params)))
    assert run.report.on_protocol
    assert run.report.normalized > 0.4
    assert run.curve[-1].mean_return > 2 * run.curve[0].mean_return
    assert advice.after_training(plan, run) is None


@pytest.mark.parametrize(
    ("steps", "decay", "rates"),
    [
        (256, 1, [0.8, 0.6, 0.4, 0.2]),
        (64, 1, [0.8]),
        (1, 1, [0.8]),
        (160, 1, [0.8, 0.48, 0.16]),
        (128, 0.5, [0.8, 0.6]),
    ],
)
def test_each_update_has_the_learning_rate_of_its_rollouts_first_step(steps, decay, rates):
    used = []
    learner_of(learning_rate=0.8, learning_rate_decay=decay).learn(steps, used.append)
    assert [metrics["train/learning_rate"] for metrics in used] == pytest.approx(rates)


def test_on_a_track_the_steps_are_rounded_down_to_whole_rollouts(monkeypatch):
    track = Track("small", [RAINDROP], 200, **SHORT)
    monkeypatch.setattr(plans, "TRACKS", {"small": track})
    params = {key: value for key, value in TINY.items() if key != "steps"}
    (learner := Sb3Learner(plan_for(RAINDROP, params=params, settings=SHORT, track=track))).learn(200, lambda _: None)
    assert learner.steps == learner.trial.steps_taken == 192


def test_the_native_env_and_dummy_vec_env_train_the_same_policy():
    learners = [learner_of(vec_env=kind) for kind in ("native", "dummy")]
    for learner in learners:
        learner.learn(512, lambda _: None)
    torch.testing.assert_close(*(each.model.policy.state_dict() for each in learners), rtol=0, atol=0)


def test_a_checkpoint_restores_the_weights_the_optimiser_and_the_replay_buffer():
    def save_halfway(_):
        if learner.steps == 256:
            checkpoints.save(Path(), learner, checkpoints.Progress(256))
            raise InterruptedError

    learner, restored = learner_of("dqn"), learner_of("dqn")
    with pytest.raises(InterruptedError):
        learner.learn(512, save_halfway)
    checkpoints.restore(Path(), restored, checkpoints.Progress(256))
    models = restored.model, learner.model
    torch.testing.assert_close(*(each.policy.state_dict() for each in models))
    torch.testing.assert_close(*(each.policy.optimizer.state_dict()["state"] for each in models))
    assert [each.replay_buffer.pos for each in models] == [16, 16]
    np.testing.assert_array_equal(*(each.replay_buffer.observations for each in models))


@pytest.mark.parametrize(("algo", "step"), [("dqn", 80), ("ppo", 0)])
def test_a_diverged_run_stops_and_is_not_saved(algo, step):
    learner = learner_of(algo)
    next(learner.model.policy.parameters()).data.fill_(float("nan"))
    with pytest.raises(DivergedError, match=f"diverged at step {step}"):
        learner.learn(512, lambda _: None)
    with pytest.raises(DivergedError):
        checkpoints.save(Path(), learner, checkpoints.Progress())


@pytest.mark.parametrize("sample", ["run-v1", "run-v1-stacked"])
def test_a_run_of_format_version_1_scores_the_same_and_resumes(sample):
    folder = Path(shutil.copytree(SAMPLES / sample, "run"))
    stored, model = run_files.read_result(folder), (folder / "model.zip").read_bytes()
    assert raingym.evaluate(folder, RAINDROP, **stored.recipe["env"]).returns == stored.report.returns
    *kept, last = trainer.train(folder, steps=576).curve
    assert (tuple(kept), last.steps) == (stored.curve, 576)
    assert (folder / "model-512.zip").read_bytes() == model
    folder = Path(shutil.copytree(SAMPLES / sample, "unfinished", ignore=shutil.ignore_patterns("result.json")))
    assert trainer.train(folder).report.returns == stored.report.returns
