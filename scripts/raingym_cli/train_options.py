"""Options that `train` and `benchmark` share."""

import re
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from raingym_cli.options import parse_assignments

Steps = Annotated[str | None, typer.Option(metavar="N", help="Env steps to train for, such as 2e6 or 500k.")]
RecipeFile = Annotated[Path | None, typer.Option("--recipe", metavar="FILE", help="A TOML file over our recipes.")]
Budget = Annotated[
    str | None, typer.Option(metavar="quick|long", help="Our recipes for seconds (the default), or those for minutes.")
]
Params = Annotated[
    list[str] | None,
    typer.Option("--param", metavar="KEY=VALUE", help="A recipe key, such as gamma=0.99. May be repeated."),
]

_SUFFIXES = {"k": "e3", "m": "e6"}
_GROUPED = re.compile(r"\d{1,3}(([,\s'])\d{3}(\2\d{3})*|(\.\d{3}){2,})")  # 500,000 or 1.500.000, but not 1,5 or 500.000


def recipe_values(steps: str | None, params: list[str] | None) -> dict[str, Any]:
    """The recipe keys that `--steps` and `--param` give."""
    values = parse_assignments(params)
    if steps is not None:
        text = steps.strip().lower()
        if _GROUPED.fullmatch(text):
            text = re.sub(r"\D", "", text)
        values["steps"] = text[:-1].rstrip() + _SUFFIXES[text[-1]] if text.endswith(tuple(_SUFFIXES)) else text
    return values


def warn(warning: str | None) -> None:
    """Print a warning, if there is one."""
    if warning:
        print(f"Warning: {warning}.", file=sys.stderr, flush=True)
