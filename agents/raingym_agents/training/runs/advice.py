"""What a user should be told about a run: that it is unlikely to learn, that it did not, or how it was scored."""

from typing import Any

from raingym_agents.training.learners import sb3_specs
from raingym_agents.training.recipes import planning
from raingym_agents.training.recipes.plan import TRAINING_ONLY, Plan
from raingym_agents.training.runs import results
from raingym_agents.training.runs.results import Result

NEAR_RANDOM = 0.05  # a normalised score
_NO_BEARING = ("env", "vec_env", "evaluations", "evaluation_episodes", "checkpoint_seconds", "threads")  # on learning


def before_training(plan: Plan) -> str | None:
    """A warning, if this way to train is likely to end near random's level."""
    if plan.is_scripted:
        return None
    if _has_grid(plan) and plan.recipe["policy"] not in sb3_specs.GRID_POLICIES:
        return f"Without the grid policy, a short run of Boomshine often ends near random's level. {better_way(plan)}"
    if plan.recipe["env"].get("obs_type") == "entities":
        return f"A dense network learns next to nothing from the raw entity table. {better_way(plan)}"
    return None


def stayed_random(result: Result) -> bool:
    """Whether a learner ended no better than random play in the same episodes, or hardly better."""
    if results.plan_of(result).is_scripted:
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
    """What to try in place of a plan that does not learn: our recipe for its algo, and the surest algo."""
    obs_type, continuous = plan.recipe["env"].get("obs_type", "vector"), plan.recipe["env"].get("continuous")
    if obs_type == "entities" and not _has_grid(plan):
        return f"Use --algo {plan.parts.learner}-tokens, which reads the same table scaled, through a set network"
    spaces = {"obs_type": obs_type, "continuous": bool(continuous)}
    ours = planning.plan(plan.id, plan.algo, settings=spaces, budget=plan.budget).recipe
    bearing = {key: value for key, value in ours.items() if key not in _NO_BEARING}
    changed = [f"{key}={value}" for key, value in bearing.items() if plan.recipe.get(key) != value]
    ways = []
    if changed and (ours["policy"] in sb3_specs.GRID_POLICIES or not _has_grid(plan)):
        ways.append(f"Our recipe for {plan.algo} has {', '.join(changed)}")
    if plan.recipe["env"].get("shared_spaces"):
        ways.append("The recipes are tuned for the id's own spaces, so leave out shared_spaces")
    elif plan.algo != "ppo" or obs_type != "vector" or continuous:
        ways.append("The surest way is --algo ppo, with the vector observation and discrete actions")
    return ". ".join(ways) or "Try more --steps, or tune a recipe for this game and these settings"


def on_scoring(plan: Plan) -> list[str]:
    """What a report's own reasons do not tell of the episodes that trained a run, and those that score it."""

    def listed(keywords: dict[str, Any], *names: str) -> str:
        return " and ".join(f"{key}={value}" for key, value in keywords.items() if key in names and value)

    notes, trained = [], not plan.is_scripted
    if varied := listed(plan.test_keywords if trained else plan.game_keywords, "randomize", "split", "palette"):
        notes.append(f"it was {'trained and ' * trained}scored with {varied}")
    if trained and (dropped := listed(plan.recipe["env"], *TRAINING_ONLY)):
        notes.append(f"{dropped} applied only to training. The score is of whole episodes, on the test seeds")
    if frames := plan.recipe.get("training_frameskip"):
        notes.append(f"frameskip={frames} applied only to training")
    return notes


def _has_grid(plan: Plan) -> bool:
    return planning.lineage(plan.id)[0] in sb3_specs.GRID_IDS


def _interval(score: dict) -> tuple[float, float]:
    return score["return_interval"] or (score["mean_return"], score["mean_return"])
