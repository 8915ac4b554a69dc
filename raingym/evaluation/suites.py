"""The named sets of ids that scores are aggregated over. A released suite never changes."""

from collections.abc import Iterable, Mapping
from types import MappingProxyType

from raingym import games
from raingym.checks import brief, unknown

SUITES: Mapping[str, tuple[str, ...]] = MappingProxyType(
    {
        "core": ("RaindropSurvival-v0", "RaindropStory-v0", "Flood-v0", "FloodStorm-v0", "Boomshine-v0"),
        "memory": ("RaindropNight-v0", "FloodNight-v0"),
    }
)

Suite = str | Iterable[str]  # a name in SUITES, an id, or several of those


def ids_of(suite: Suite, stored_ids: Iterable[str]) -> list[str]:
    """The ids of a suite. Each must be registered, or be among the `stored_ids` that there are runs of."""
    known = list(dict.fromkeys([*games.ids(), *stored_ids]))
    names = [suite] if isinstance(suite, str) else map(str, suite) if isinstance(suite, Iterable) else ()
    ids = [env_id for name in names for env_id in SUITES.get(name, [name.rpartition(":")[2]])]
    if not ids:
        raise ValueError(f"suite must be {' or '.join(map(repr, SUITES))}, or a list of ids, not {brief(suite)}")
    for env_id in ids:
        if env_id not in known:
            raise ValueError(unknown("suite or id", env_id, [*SUITES, *known]))
        if ids.count(env_id) > 1:
            raise ValueError(f"The suite has {env_id} twice")
    return ids
