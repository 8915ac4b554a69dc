"""The entries of Stable-Baselines3's and sb3-contrib's algorithms: their recipe keys, and the policies that fit."""

from importlib import resources

from raingym.checks import real_number
from raingym.envs.core import Core
from raingym.policies.sb3.files import RUN_MODEL
from raingym.schema import list_of, real, whole
from raingym_agents.training.learners import spec
from raingym_agents.training.learners.spec import MAX_STEPS, MAX_WIDTH, PIXELS, TOKENS, Keys, LearnerSpec, Recipe, word

GRID_IDS = ("Boomshine-v0", "BoomshineClassic-v0")
GRID_POLICIES = ("grid", "threshold")
_RECIPE_FILES = {spec.QUICK: "recipes.toml", spec.LONG: "long_recipes.toml", "core-1M": "core_1m_recipes.toml"}
_BOTH = ("discrete", "continuous")
_ACTIONS = {"ppo": _BOTH, "dqn": ("discrete",), "sac": ("continuous",), "ppo-masked": ("discrete",), "ppo-lstm": _BOTH}


def _entropy_weight(name: str, value: object) -> float | str:
    return "auto" if value == "auto" else real_number(f'{name}, unless it is "auto",', value, 0, 100)


_CONVOLUTION = list_of(whole(1, MAX_WIDTH), range(3, 4), "[channels, kernel, stride]")
_EVERY_ALGORITHM = spec.USUAL | {
    "vec_env": word("native", "dummy"),
    "policy": word("mlp", "grid", "threshold", "cnn", "set"),
    "activation": word("relu", "tanh"),
    "cnn": list_of(_CONVOLUTION, range(1, spec.MAX_LAYERS + 1), "a list of [channels, kernel, stride]"),
    "cnn_features": whole(1, MAX_WIDTH),
}
# The recipes of earlier releases lack these.
_OPTIONAL = {"matmul_precision": word("highest", "medium"), "muon": real(0, 100), "cnn_contrast": real(0, 1000)}
SHARED_KEYS = _EVERY_ALGORITHM | _OPTIONAL
_CLIPPED = {"max_grad_norm": real(0, 1e6)}
_OFF_POLICY = {
    "buffer_size": whole(1, 10**9),
    "learning_starts": whole(0, MAX_STEPS),
    "train_freq": whole(1, 2**20),
    "gradient_steps": whole(1, 2**20),
    "tau": real(0, 1),
}
ARGUMENTS: dict[str, Keys] = {  # they go to each algorithm's constructor under their own names
    "ppo": spec.EPOCHS | spec.PPO | _CLIPPED,
    "dqn": _OFF_POLICY | {"target_update_interval": whole(1, MAX_STEPS)} | spec.EXPLORATION | _CLIPPED,
    "sac": _OFF_POLICY | {"ent_coef": _entropy_weight},
}
_OWN_KEYS: dict[str, Keys] = {"ppo-masked": spec.BONUS, "ppo-lstm": {"lstm_size": whole(1, MAX_WIDTH)}}


def steps_per_update(recipe: Recipe) -> int:
    return recipe["n_envs"] * recipe.get("train_freq", recipe["n_steps"])


class _Sb3Spec(LearnerSpec):
    def fit(self, recipe: Recipe, core: Core) -> Recipe:
        name, rollout, observation = self.algorithm, steps_per_update(recipe), spec.observation_bytes(recipe, core)
        if "buffer_size" in recipe:
            spec.check_memory(2 * recipe["buffer_size"] * observation, "buffer_size")
        else:  # an LSTM's actor and critic each keep two float32 states
            spec.check_memory(rollout * (observation + 16 * recipe.get("lstm_size", 0)), "n_envs or n_steps")
            if rollout < 2:
                raise ValueError("ppo needs n_envs x n_steps to be 2 or more")
        if "sb3-contrib" in self.requires and rollout % recipe["batch_size"] == 1:
            raise ValueError(
                f"{name} cannot learn from a minibatch of one step, which n_envs x n_steps = {rollout:,} leaves over "
                f"with batch_size={recipe['batch_size']}. Choose another batch_size"
            )
        if "track" in recipe and rollout > recipe["steps"]:
            raise ValueError(f"One update takes {rollout:,} steps, which is more than the track allows. Lower n_envs")
        return {**recipe, "policy": _policy(name, recipe, core)}


def _policy(name: str, recipe: Recipe, core: Core) -> str:
    """One recipe serves an id whatever its spaces, so its policy gives way where they rule it out."""
    if core.obs_type == PIXELS:
        core.observer.check_sb3_finds_channels(recipe["frame_stack"])
        size = core.pixel_size
        for _, kernel, stride in recipe["cnn"]:
            if (size := (size - kernel) // stride + 1) < 1:
                raise ValueError(f"pixel_size={core.pixel_size} is too small for cnn={recipe['cnn']}")
        return "cnn"
    if core.obs_type == TOKENS:
        return "set"
    if view := {"cnn": PIXELS, "set": TOKENS}.get(recipe["policy"]):
        raise ValueError(f'policy="{recipe["policy"]}" needs obs_type={view}')
    has_other_actions = core.continuous or core.shared_spaces
    if has_other_actions or core.obs_type != "vector" or recipe["frame_stack"] > 1 or name == "ppo-lstm":
        return "mlp"
    if recipe["policy"] in GRID_POLICIES and (core.game.base or core.game.id) not in GRID_IDS:
        raise ValueError(f'policy="{recipe["policy"]}" is for Boomshine, not for {core.game.id}')
    if recipe["policy"] == "threshold" and name != "ppo":
        raise ValueError(f'policy="threshold" is for ppo, not for {name}')
    return recipe["policy"]


def _spec(algorithm: str, view: str | None = None) -> LearnerSpec:
    root, suffix = algorithm.partition("-")[0], f"-{view}" if view else ""  # sb3-contrib's are kinds of ppo
    view_keys = {"token_layers": spec.widths(1)} if view == TOKENS else {}
    folder = resources.files("raingym_agents.training.recipes")
    return _Sb3Spec(
        name=algorithm + suffix,
        learner="raingym_agents.training.learners.sb3:Sb3Learner",
        keys=_EVERY_ALGORITHM | ARGUMENTS[root] | _OWN_KEYS.get(algorithm, {}) | view_keys,
        recipes={budget: folder / file for budget, file in _RECIPE_FILES.items()},
        requires=("stable-baselines3", "torch") + (() if algorithm == root else ("sb3-contrib",)),
        optional_keys=_OPTIONAL,
        builds_on=(root, algorithm, root + suffix),
        actions=_ACTIONS[algorithm],
        obs_types=(view,) if view else ("vector", "entities"),
        checkpoint=RUN_MODEL,
    )


PLAIN = [_spec(algorithm) for algorithm in _ACTIONS]
WITH_VIEWS = [_spec(algorithm, view) for algorithm in _ACTIONS for view in spec.VIEWS]
