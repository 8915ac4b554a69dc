"""Arguments that several subcommands share."""

import ast
import contextlib
import re
import tomllib
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from raingym.policies.predictor import Predictor

EnvId = Annotated[
    str, typer.Argument(metavar="ID", help="An id from `raingym list`, or module:Id-v0.", show_default=False)
]
AgentName = Annotated[
    str, typer.Option("--agent", help="A name from `raingym list`, a trained model's path, file.py or module:name.")
]
Statistics = Annotated[
    str | None,
    typer.Option(
        "--vecnormalize", metavar="PATH", help="A model's VecNormalize file, if it is not beside the model, or none."
    ),
]
Anchors = Annotated[
    str | None,
    typer.Option(metavar="measure|RANDOM,EXPERT", help="Normalise by measured or given scores, not by the id's own."),
]
Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="An env keyword, such as frameskip=1. May be repeated."),
]
EpisodeSeeds = Annotated[
    str | None,
    typer.Option(metavar="START:STOP", help="Play these episode seeds, and not the public test episodes."),
]
TimeLimit = Annotated[
    float | None, typer.Option(metavar="SECONDS", help="Stop an agent that takes longer than this on an id.")
]
Explain = Annotated[
    bool, typer.Option("--explain", help="Show points, events and endings by stage, beside the expert's.")
]

_WORDS = {"true": True, "false": False, "none": None, "null": None}


def make_agent(agent: str, env_id: str, vecnormalize: str | None, settings: dict[str, Any]) -> "Predictor":
    """The agent that `--agent` and `--vecnormalize` ask for."""
    import raingym_agents

    if vecnormalize is None:
        return raingym_agents.make(agent, env_id, **settings)
    if agent in raingym_agents.names(env_id):
        raise ValueError(f"--vecnormalize goes with the path of a trained model, not with the agent {agent}")
    declined = vecnormalize.lower() in ("none", "false")
    return raingym_agents.make(agent, env_id, vecnormalize=False if declined else vecnormalize, **settings)


def expert_of(env_id: str) -> "Callable[..., Predictor] | None":
    """What makes the id's expert from env keywords, for `--explain`, if it has one."""
    import raingym_agents

    return partial(raingym_agents.make, "expert", env_id) if "expert" in raingym_agents.names(env_id) else None


def chosen_seeds(text: str | None) -> range | None:
    """The seeds that `--episode-seeds` asks for, if any."""
    if text is None:
        return None
    from raingym.checks import whole_number
    from raingym.engine.seeds import MAX_EPISODE_SEED
    from raingym.evaluation.protocol import TEST_SEEDS

    start, colon, stop = (_value(part.strip()) for part in text.partition(":"))
    if not colon:
        raise ValueError(f"--episode-seeds takes START:STOP, such as 5000:5100 for 100 episodes, not {text!r}")
    first = whole_number("The START of --episode-seeds", start, 0, MAX_EPISODE_SEED)
    last = min(first + len(TEST_SEEDS), MAX_EPISODE_SEED + 1)
    return range(first, whole_number("The STOP of --episode-seeds", stop, first + 1, last))


def chosen_limit(seconds: float | None) -> float | None:
    from raingym.checks import real_number

    return None if seconds is None else real_number("--time-limit", seconds, 0.001, 10**9)


def chosen_anchors(text: str | None, env_id: str, settings: dict[str, Any]) -> tuple[float, float] | None:
    """The pair that `--anchors` asks for, if any."""
    import raingym_agents

    if text and text.lower() == "measure":
        return raingym_agents.measure_anchors(env_id, **settings)
    return given_anchors(text)


def given_anchors(text: str | None) -> tuple[float, float] | None:
    from raingym.checks import anchor_pair

    if text is None or text.lower() == "measure":
        return None
    if not isinstance(pair := _value(text), tuple | list):
        raise ValueError(f"--anchors takes the word measure, or two scores such as 0.5,91, not {text!r}")
    return anchor_pair("--anchors", pair)


def parse_assignments(assignments: list[str] | None) -> dict[str, Any]:
    """`key=value` texts as keywords. A value is a number, true, false, none, a list, a table, or else text."""
    keywords = {}
    for assignment in assignments or ():
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals or not key:
            raise ValueError(f"Expected KEY=VALUE, not {assignment!r}")
        keywords[key] = value = _value(text)
        if key == "obs_type" and isinstance(value, str) and set(value) & set(",[("):  # pixels,entities
            keywords[key] = tuple(re.findall(r"\w+", value))
    return keywords


def _value(text: str) -> Any:
    from raingym.checks import typed_number

    def toml(text: str) -> Any:  # as in a recipe file: { frameskip = 2 }
        return tomllib.loads(f"value = {text}", parse_float=typed_number)["value"]

    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    for read in (toml, ast.literal_eval) if text.startswith(("{", "[")) else (int, typed_number, ast.literal_eval):
        with contextlib.suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            return read(text)
    return text
