import codecs
from pathlib import Path

import pytest

import raingym
from helpers.training import plan_for
from raingym_agents.training.learners.spec import VIEWS
from raingym_agents.training.learners.table import LEARNERS
from raingym_agents.training.runs import advice
from raingym_cli.train_command import recipe_values

SAMPLE = Path(__file__).parents[1] / "samples" / "recipe-v1.toml"
TEXT = SAMPLE.read_text("utf-8")


def planned(tmp_path, data, *arguments, **keywords):
    path = tmp_path / "ma recette é.toml"
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return plan_for(*(arguments or ["Flood-v0"]), file=path, **keywords)


@pytest.mark.parametrize("algo", LEARNERS)
def test_every_algorithm_has_a_recipe_for_every_id_whose_actions_it_can_play(env_id, algo):
    if (env_id, algo[:3]) == ("RaindropStory-v0", "sac"):
        with pytest.raises(ValueError, match="discrete ones only"):
            plan_for(env_id, algo)
    else:
        recipe = plan_for(env_id, algo).recipe
        assert (recipe.get("policy") == "cnn") == algo.endswith("pixels")
        assert (recipe.get("policy") == "set") == algo.endswith("tokens")
        assert recipe["env"].get("continuous", False) == algo.startswith("sac")


def test_a_file_overrides_only_what_it_names_and_the_command_line_overrides_that():
    ours = plan_for("Flood-v0").recipe
    changed = {"steps": 2_000_000, "learning_rate": 0.0003, "net_arch": [128, 128], "gamma": 0.995}
    assert plan_for("Flood-v0", file=SAMPLE).recipe == {**ours, **changed, "env": {"frameskip": 2}}
    recipe = plan_for("Flood-v0", file=SAMPLE, params={"gamma": 0.5}, settings={"frameskip": 3}).recipe
    assert (recipe["gamma"], recipe["env"]) == (0.5, {"frameskip": 3})
    assert plan_for("Raindrop-v0", file=SAMPLE).recipe["env"] == {}


@pytest.mark.parametrize("algo", ["ppo", "dqn", "ppo-pixels", "fast-ppo"])
def test_an_unchanged_copy_of_our_file_changes_nothing(env_id, algo):
    assert plan_for(env_id, algo, file=LEARNERS[algo].recipes["quick"]) == plan_for(env_id, algo)


@pytest.mark.parametrize("view", VIEWS)
def test_asking_for_a_view_picks_its_recipe(view):
    assert plan_for("Raindrop-v0", settings={"obs_type": view}) == plan_for("Raindrop-v0", f"ppo-{view}")


@pytest.mark.parametrize("algo", [name for name in LEARNERS if name.endswith("pixels")])
def test_storm_is_seen_in_colour_since_in_gray_its_boxes_look_like_puddles(algo):
    raingym.register("MyStorm-v0", base="FloodStorm-v0")
    gray = [plan_for(each, algo).recipe["env"]["grayscale"] for each in ("FloodStorm-v0", "MyStorm-v0", "Flood-v0")]
    assert gray == [False, False, True]


def test_a_key_at_the_top_of_a_file_applies_to_the_learners_that_have_it(tmp_path):
    recipe = planned(tmp_path, "gamma = 0.25\ncnn_features = 7", "Flood-v0", "fast-ppo").recipe
    assert (recipe["gamma"], "cnn_features" in recipe) == (0.25, False)


def test_frame_stack_is_the_same_as_a_keyword_and_as_a_recipe_key():
    as_keyword = plan_for("Flood-v0", "ppo-pixels", settings={"frame_stack": 4})
    assert as_keyword == plan_for("Flood-v0", "ppo-pixels", params={"frame_stack": 4})


@pytest.mark.parametrize(
    ("env_id", "algo", "changes", "better"),
    [
        ("Raindrop-v0", "ppo", {"settings": {"obs_type": "entities"}}, "--algo ppo-tokens"),
        ("Flood-v0", "dqn", {"settings": {"obs_type": "entities"}}, "--algo dqn-tokens"),
        ("Boomshine-v0", "ppo", {"settings": {"obs_type": "entities"}}, "--algo ppo, with the vector observation"),
        ("Boomshine-v0", "ppo", {"params": {"policy": "mlp"}}, "Our recipe for ppo has policy=grid"),
        ("Boomshine-v0", "ppo", {"params": {"frame_stack": 2}}, "Our recipe for ppo has frame_stack=1"),
        *(("Boomshine-v0", algo, {}, "--algo ppo,") for algo in ("sac", "ppo-lstm", "ppo-tokens", "dqn-pixels")),
        *(("Boomshine-v0", algo, {}, None) for algo in ("ppo", "dqn", "ppo-masked")),
        ("Raindrop-v0", "ppo-tokens", {}, None),
        ("FloodStorm-v0", "ppo-pixels", {}, None),
        ("FloodStorm-v0", "ppo-pixels", {"settings": {"grayscale": True}}, "look like puddles"),
        ("Raindrop-v0", "dqn", {"params": {"steps": 10_000}}, "it will learn nothing"),
    ],
)
def test_a_way_to_train_that_is_known_to_fail_is_warned_of_with_the_better_one(env_id, algo, changes, better):
    warning = advice.before_training(plan_for(env_id, algo, **changes))
    assert better in warning if better else warning is None


@pytest.mark.parametrize(
    "data",
    [
        codecs.BOM_UTF8 + TEXT.encode(),
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        TEXT.encode("utf-16"),
        TEXT.encode("utf-16-le"),
        TEXT.encode("utf-16-be"),
        TEXT.encode("utf-32"),
        ("# r\xe9glages\n" + TEXT).encode("cp1252"),
        TEXT.replace(" = ", "\xa0=\t"),
        TEXT.replace('"Flood-v0"', "\u201cFlood-v0\u201d"),
        TEXT.replace('"Flood-v0"', "Flood-v0"),
        TEXT.replace("2_000_000", "2e6").replace("3e-4", '"0.0003"'),
        TEXT.replace("version = 1\n", ""),
        TEXT.replace("version = 1", 'version = "1"'),
    ],
    ids=range(14),
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, data):
    assert planned(tmp_path, data) == plan_for("Flood-v0", file=SAMPLE)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[ppo]\nlearning_rat = 1e-3", r"é.toml: In \[ppo\]: .*'learning_rat'. Did you mean 'learning_rate'"),
        ("[dqn]\nclip_range = 0.1", r"In \[dqn\]: Unknown dqn recipe key 'clip_range'"),
        ("[ppo.Flod-v0]\ngamma = 0.9", "Did you mean 'Flood-v0'"),
        ("[PPO]\ngamma = 0.9", "Did you mean 'ppo'"),
        ("[ppo]\ngamma = 0,9", "line 2.*gamma = 0,9"),
        ("gamma: 0.9", "not valid TOML.*gamma: 0.9"),
        ("gamma = 1.5", "gamma must be a number from 0 to 1"),
        ("gamma = nan", "gamma must be a number"),
        ("steps = 2.5", "steps must be a whole number"),
        ("steps = 500.000", "may mean 500 or 500000"),
        ("net_arch = 64", "net_arch must be a list"),
        ("env = { puddle = 3 }", "Did you mean 'puddles'"),
        ("n_envs = 65536\nn_steps = 65536", "limit is 8 GiB"),
        ("policy = 'grid'", "is for Boomshine"),
        ("\n", "is empty"),
        ("version = 2", "Upgrade raingym"),
        ("#" * 2**21, "limit of 1 MiB"),
        ("a = " + "[" * 100_000, "nested too deeply"),
    ],
    ids=range(18),
)
def test_a_slip_in_a_file_is_named(tmp_path, text, message):
    with pytest.raises((ValueError, TypeError), match=message):
        planned(tmp_path, text)


@pytest.mark.parametrize(
    ("algo", "settings", "message"),
    [
        ("dqn", {"continuous": True}, "dqn needs continuous=False"),
        ("sac", {"continuous": False}, "sac needs continuous=True"),
        ("ppo-pixels", {"obs_type": "vector"}, "learns from pixels"),
        ("ppo", {"obs_type": "segmentation"}, "No recipe has a network for obs_type='segmentation'"),
        ("ppo", {"obs_type": ("vector", "pixels")}, "No recipe has a network"),
        ("pop", {}, "Did you mean 'ppo'"),
    ],
)
def test_an_algorithm_that_does_not_suit_is_refused(algo, settings, message):
    with pytest.raises(ValueError, match=message):
        plan_for("Raindrop-v0", algo, settings=settings)


@pytest.mark.parametrize(
    "text",
    ["1500000", "1_500_000", "1,500,000", "1.5e6", "1.5M", " 1500k", "1.500.000", "1\u202f500\u202f000", "1.500 M"],
)
def test_steps_may_be_spelled_many_ways(text):
    assert plan_for("Raindrop-v0", params=recipe_values(text, None)).recipe["steps"] == 1_500_000


@pytest.mark.parametrize("text", ["env={ frameskip = 2, thrust = 1.000 }", "env={'frameskip': 2, 'thrust': 1}"])
def test_a_table_on_the_command_line_may_be_written_as_in_a_file(text):
    assert plan_for("Raindrop-v0", params=recipe_values(None, [text])).recipe["env"] == {
        "frameskip": 2,
        "thrust": 1,
    }


def test_a_longer_name_builds_on_the_shorter_ones(tmp_path):
    text = "[ppo]\ngamma = 0.1\nn_epochs = 7\n[ppo.pixels]\ngamma = 0.2\n[ppo-lstm.Flood-v0]\nlstm_size = 5"
    plan = planned(tmp_path, text, "Flood-v0", "ppo-lstm", settings={"obs_type": "pixels"})
    assert plan.algo == "ppo-lstm-pixels"
    assert [plan.recipe[key] for key in ("n_epochs", "gamma", "lstm_size")] == [7, 0.2, 5]


@pytest.mark.parametrize("text", ["1,5M", "1,50k", "1.500"])
def test_a_decimal_comma_in_steps_is_refused(text):
    with pytest.raises(ValueError, match="steps must be a whole number"):
        plan_for("Raindrop-v0", params=recipe_values(text, None))
