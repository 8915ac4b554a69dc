"""What a user should be told about a run: that it is unlikely to learn, that it did not, or how it was scored."""

from raingym_agents.training import algos, recipes, results
from raingym_agents.training.recipes import TRAINING_ONLY, Plan
from raingym_agents.training.results import Result

NEAR_RANDOM = 0.05  # a normalised score
_NO_BEARING = ("env", "vec_env", "evaluations", "evaluation_episodes", "checkpoint_seconds", "threads")  # on learning


def before_training(plan: Plan) -> str | None:
    """A warning, if this way to train is known to end near random's level."""
    if plan.algo in algos.SCRIPTED:
        return None
    if _has_grid(plan) and plan.recipe["policy"] != "grid":
        return f"Only the grid policy learns where to click in a short run of Boomshine. {better_way(plan)}"
    if plan.recipe["env"].get("obs_type") == "entities":
        return f"A dense network learns next to nothing from the raw entity table. {better_way(plan)}"
    return None


def stayed_random(result: Result) -> bool:
    """Whether a learner ended no better than random play in the same episodes, or hardly better."""
    if result["algo"] in algos.SCRIPTED:
        return False
    report, random = result["report"], result.get("random")
    if report["on_protocol"] and report["normalized"] is not None and report["normalized"] < NEAR_RANDOM:
        return True
    return random is not None and _interval(report)[0] <= _interval(random)[1]


def after_training(result: Result) -> str | None:
    """A warning, if the run stayed at random's level."""
    if not stayed_random(result):
        return None
    level = f" ({result['random']['mean_return']:.1f})" if "random" in result else ""
    return f"This run stayed at or near random's level{level}. {better_way(results.plan_of(result))}"


def better_way(plan: Plan) -> str:
    """What to try in place of a plan that does not learn: first our recipe for its algo, then the surest algo."""
    obs_type, continuous = plan.recipe["env"].get("obs_type", "vector"), plan.recipe["env"].get("continuous")
    if obs_type == "entities" and not _has_grid(plan):
        return f"Use --algo {plan.parts.learner}-tokens, which reads the same table scaled, through a set network"
    spaces = {"obs_type": obs_type, "continuous": bool(continuous)}
    ours = recipes.plan(plan.id, plan.algo, settings=spaces).recipe
    changed = [f"{key}={value}" for key, value in ours.items() if key not in _NO_BEARING and plan.recipe[key] != value]
    if changed and (ours["policy"] == "grid" or not _has_grid(plan)):
        return f"Our recipe for {plan.algo} has {', '.join(changed)}"
    if plan.algo != "ppo" or obs_type != "vector" or continuous:
        return "Use --algo ppo, with the vector observation and discrete actions"
    return "Try more --steps, or tune a recipe for this game and these settings"


def on_scoring(plan: Plan) -> str | None:
    """How the episodes that score a run differ from those that trained it."""
    own = [f"{key}={value}" for key, value in plan.recipe["env"].items() if key in TRAINING_ONLY and value is not None]
    if own and plan.algo not in algos.SCRIPTED:
        return f"{' and '.join(own)} applied only to training. The score is of whole episodes, on the test seeds"
    return None


def _has_grid(plan: Plan) -> bool:
    return recipes.lineage(plan.id)[0] in recipes.GRID_IDS


def _interval(score: dict) -> tuple[float, float]:
    return score["return_interval"] or (score["mean_return"], score["mean_return"])
