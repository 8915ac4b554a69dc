"""`raingym_agents.train`."""

import contextlib
import tempfile
import warnings
from typing import TYPE_CHECKING, Any

import raingym_agents
from raingym.files import AnyPath, as_path
from raingym_agents.training.learners.spec import QUICK
from raingym_agents.training.recipes import planning
from raingym_agents.training.runs import advice, run_files, trainer

if TYPE_CHECKING:
    from raingym.policies.predictor import Predictor


def train(
    id: str,
    algo: str = "ppo",
    *,
    steps: int | None = None,
    seed: int = 0,
    out: AnyPath | None = None,
    budget: str = QUICK,
    params: dict[str, Any] | None = None,
    **keywords: Any,
) -> "Predictor":
    """Train an agent as `raingym train` does, and return it as `make` would. `keywords` are env keywords.

    `params` are recipe keys. With `out`, the run is kept in that folder, and the same call again carries it on.
    """
    values = {**(params or {}), **({} if steps is None else {"steps": steps})}
    plan = planning.Request(None, values, keywords, budget).plan(id, algo, seed)
    run_files.require_libraries([plan])
    if warning := advice.before_training(plan):
        warnings.warn(warning, stacklevel=2)
    with tempfile.TemporaryDirectory(prefix="raingym-") if out is None else contextlib.nullcontext(out) as folder:
        if warning := advice.after_training(plan, trainer.perform(plan, as_path(folder))):
            warnings.warn(warning, stacklevel=2)
        return raingym_agents.make(as_path(folder), plan.id, **plan.scoring_keywords)
