"""Options that `train` and `benchmark` share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from raingym_cli.options import parse_assignments

Steps = Annotated[str | None, typer.Option(metavar="N", help="Env steps to train for, such as 2e6 or 500k.")]
RecipeFile = Annotated[Path | None, typer.Option("--recipe", metavar="FILE", help="A TOML file over our recipes.")]
Params = Annotated[
    list[str] | None,
    typer.Option("--param", metavar="KEY=VALUE", help="A recipe key, such as gamma=0.99. May be repeated."),
]

_SUFFIXES = {"k": "e3", "m": "e6"}


def recipe_values(steps: str | None, params: list[str] | None) -> dict[str, Any]:
    values = parse_assignments(params)
    if steps is not None:
        text = steps.strip().lower()
        groups = text.split(",")
        if all(len(group) == 3 for group in groups[1:]):  # 1,000,000; but 1,5 is left to be refused
            text = "".join(groups)
        values["steps"] = text[:-1] + _SUFFIXES[text[-1]] if text.endswith(tuple(_SUFFIXES)) else text
    return values
