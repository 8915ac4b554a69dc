"""What the trainer relies on, for each learner in the table."""

import shutil
import signal
from pathlib import Path

import pytest

import raingym
from helpers.training import SHORT, TINY, plan_for
from raingym_agents.training.learners.table import LEARNERS
from raingym_agents.training.recipes import recipe_files
from raingym_agents.training.runs import keeper, run_files, trainer

RAINDROP = "Raindrop-v0"
SMALL = {**TINY, "steps": 256, "learning_starts": 64, "buffer_size": 1000}
PLAIN = {name: spec for name, spec in LEARNERS.items() if not spec.view}
NAMES = [pytest.param(name, marks=[pytest.mark.needs("train")] * bool(spec.requires)) for name, spec in PLAIN.items()]


def stop_halfway(progress):
    if progress.steps == 128:
        signal.raise_signal(signal.SIGTERM)


def weights(folder):
    if (folder / "model.policy").exists():
        return (folder / "model.policy").read_bytes()
    from raingym.policies.sb3.files import load

    return b"".join(each.numpy().tobytes() for each in load(folder / "model.zip")[0].state_dict().values())


@pytest.mark.parametrize("algo", [*NAMES, pytest.param("ppo-lstm-tokens", marks=pytest.mark.needs("train"))])
def test_a_learner_repeats_with_its_seed_resumes_and_leaves_the_policy_that_was_scored(algo):
    params = {key: value for key, value in SMALL.items() if key in recipe_files.allowed_keys(LEARNERS[algo])}
    first, again = (run_files.start_run(plan_for(RAINDROP, algo, params=params, settings=SHORT)) for _ in range(2))
    for folder in (first, again):
        with pytest.raises(keeper.Stopped):
            trainer.train(folder, stop_halfway)
    assert weights(first) == weights(again)
    run = trainer.train(first)
    assert (run.steps, [point.steps for point in run.curve]) == (256, [0, 128, 256])
    assert weights(first) != weights(again)
    assert raingym.evaluate(first, RAINDROP, **SHORT).returns == run.report.returns
    assert ("torch" in run.versions) == bool(LEARNERS[algo].requires)


def test_a_stored_run_of_fast_ppo_scores_the_same_and_resumes():
    folder = Path(shutil.copytree(Path(__file__).parents[1] / "samples" / "run-v2-fast-ppo", "run"))
    stored = run_files.read_result(folder)
    assert raingym.evaluate(folder, RAINDROP, **SHORT).returns == stored.report.returns
    *kept, last = trainer.train(folder, steps=576).curve
    assert (tuple(kept), last.steps) == (stored.curve, 576)
