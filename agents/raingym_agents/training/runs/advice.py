"""What a user should be told about a run: that it is unlikely to learn, that it did not, or how it was scored."""

from typing import Any

from raingym.evaluation.report import Report
from raingym.runs.run import Run, Score
from raingym_agents.training.learners.sb3_specs import GRID_IDS, GRID_POLICIES
from raingym_agents.training.recipes import planning
from raingym_agents.training.recipes.plan import TRAINING_ONLY, Plan

NEAR_RANDOM = 0.05  # a normalised score
_NO_BEARING = ("env", "vec_env", "evaluations", "evaluation_episodes", "checkpoint_seconds", "threads")  # on learning


def before_training(plan: Plan) -> str | None:
    """A warning, if this way to train is likely to end near random's level."""
    if plan.is_scripted:
        return None
    env, start = plan.recipe["env"], plan.recipe.get("learning_starts", 0)
    if start >= plan.recipe["steps"]:
        return (
            f"This run ends before learning_starts={start}, so it will learn nothing. Lower that, or give more --steps"
        )
    if _has_grid(plan) and plan.recipe["policy"] not in GRID_POLICIES:
        return f"Without the grid policy, a short run of Boomshine often ends near random's level. {better_way(plan)}"
    is_plain_gray = env.get("grayscale") and env.get("palette") in (None, "default")
    if is_plain_gray and planning.lineage(plan.id)[0] == "FloodStorm-v0":
        return "In gray, Storm's boxes and gems look like puddles. Use --set grayscale=false"
    if env.get("obs_type") == "entities":
        return f"A dense network learns next to nothing from the raw entity table. {better_way(plan)}"
    return None


def _stayed_random(run: Run) -> bool:
    """Whether a learner ended no better than random play in the same episodes, or hardly better."""
    report, random = run.report, run.random
    if not run.is_scripted and report.on_protocol and report.normalized is not None and report.normalized < NEAR_RANDOM:
        return True
    return random is not None and _interval(report)[0] <= _interval(random)[1]


def after_training(plan: Plan, run: Run) -> str | None:
    """A warning, if the run stayed at random's level."""
    level = f" ({run.random.mean_return:.1f})" if run.random else ""
    return f"This run stayed at or near random's level{level}. {better_way(plan)}" if _stayed_random(run) else None


def notes(plan: Plan, run: Run) -> tuple[str, ...]:
    """What a report should say of a run, which only its recipe can tell."""
    stuck = [f"it stayed at or near random's level. {better_way(plan)}"] if _stayed_random(run) else []
    return (*on_scoring(plan), *stuck)


def better_way(plan: Plan) -> str:
    """What to try in place of a plan that does not learn: our recipe for its algo, and the surest algo."""
    obs_type, continuous = plan.recipe["env"].get("obs_type", "vector"), plan.recipe["env"].get("continuous")
    if obs_type == "entities" and not _has_grid(plan):
        return f"Use --algo {plan.spec.algorithm}-tokens, which reads the same table scaled, through a set network"
    spaces = {"obs_type": obs_type, "continuous": bool(continuous)}
    ours = planning.Request(settings=spaces, budget=plan.budget, track=plan.track).plan(plan.id, plan.algo).recipe
    bearing = {key: value for key, value in ours.items() if key not in _NO_BEARING}
    changed = [f"{key}={value}" for key, value in bearing.items() if plan.recipe.get(key) != value]
    ways = []
    if changed and (not _has_grid(plan) or ours["policy"] in GRID_POLICIES):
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
    if varied := listed(plan.scoring_keywords if trained else plan.game_keywords, "randomize", "split", "palette"):
        notes.append(f"it was trained and scored with {varied}" if trained else f"it was scored with {varied}")
    if not trained and (unused := listed(plan.recipe["env"], "seed_range")):
        notes.append(f"{unused} is only for training, so this agent did not play those episodes")
    if trained and (dropped := listed(plan.recipe["env"], *TRAINING_ONLY)):
        notes.append(f"{dropped} applied only to training. The score is of whole episodes, on the test seeds")
    if frames := plan.recipe.get("training_frameskip"):
        notes.append(f"frameskip={frames} applied only to training")
    return notes


def _has_grid(plan: Plan) -> bool:
    """Whether the id suits a grid policy, and the learner has policies to choose from."""
    return "policy" in plan.recipe and planning.lineage(plan.id)[0] in GRID_IDS


def _interval(score: Report | Score) -> tuple[float, float]:
    return score.return_interval or (score.mean_return, score.mean_return)
