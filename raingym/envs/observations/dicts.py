"""Observations are one array, or a dict of arrays. These functions treat the two alike."""

from collections.abc import Callable
from typing import Any, TypeAlias

Observations: TypeAlias = Any  # an array, or a dict of them by type, as the env's keywords have chosen


def for_each(function: Callable[..., Any], first: Any, *others: Any) -> Any:
    """The function of these values, or if they are dicts, a dict with the function of their values under each key."""
    if isinstance(first, dict):
        return {key: function(part, *(other[key] for other in others)) for key, part in first.items()}
    return function(first, *others)


def rows_of(observations: Any, rows: Any) -> Any:
    """Index a batch of observations. A caller's wrapper may have made it any nest of dicts and tuples."""
    if isinstance(observations, dict):
        return {key: rows_of(part, rows) for key, part in observations.items()}
    if isinstance(observations, tuple):
        return tuple(rows_of(part, rows) for part in observations)
    return observations[rows]


def each_row(observations: Any) -> Any:
    """A batch of observations, one at a time."""
    if isinstance(observations, dict):
        return [dict(zip(observations, row, strict=True)) for row in zip(*observations.values(), strict=True)]
    return observations


def put_rows(observations: Any, rows: Any, values: Any) -> None:
    for_each(lambda part, new: part.__setitem__(rows, new), observations, values)
