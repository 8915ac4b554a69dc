"""Arguments that several subcommands share."""

import ast
import re
import tomllib
from typing import Annotated, Any

import typer

EnvId = Annotated[
    str, typer.Argument(metavar="ID", help="An id from `raingym list`, or module:Id-v0.", show_default=False)
]
AgentName = Annotated[
    str, typer.Option("--agent", help="A name from `raingym list`, a trained model's path, or module:name.")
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

_WORDS = {"true": True, "false": False, "none": None, "null": None}


def make_agent(agent: str, env_id: str, vecnormalize: str | None, settings: dict[str, Any]) -> Any:
    """The agent that `--agent` and `--vecnormalize` ask for."""
    import raingym_agents

    if vecnormalize is None:
        return raingym_agents.make(agent, env_id, **settings)
    if agent in raingym_agents.names(env_id):
        raise ValueError(f"--vecnormalize goes with the path of a trained model, not with the agent {agent}")
    declined = vecnormalize.lower() in ("none", "false")
    return raingym_agents.make(agent, env_id, vecnormalize=False if declined else vecnormalize, **settings)


def chosen_anchors(text: str | None, env_id: str, settings: dict[str, Any]) -> Any:
    """The pair that `--anchors` asks for, if any."""
    import raingym_agents
    from raingym.checks import anchor_pair

    if text is None:
        return None
    if text.lower() == "measure":
        return raingym_agents.measure_anchors(env_id, **settings)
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
    for read in (int, typed_number, *[toml] * text.startswith(("{", "[")), ast.literal_eval):
        try:
            return read(text)
        except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            continue
    return text
