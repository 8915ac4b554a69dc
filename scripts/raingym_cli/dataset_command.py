"""`raingym dataset`."""

import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

import typer

from raingym_cli.options import Anchors, Assignments, Statistics, chosen_anchors, make_agent, parse_assignments

if TYPE_CHECKING:
    from raingym import Replay
    from raingym.policies.predictor import Predictor

DEFAULT_EPISODES, MAX_EPISODES = 100, 1_000_000
AT_ONCE = 50  # episodes that the agent plays as one batch: enough to be quick, and few enough for the bar to move


def command(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The dataset's name, such as raindrop/expert-v0.")],
    sources: Annotated[
        list[str], typer.Argument(metavar="ID | REPLAY...", help="An id for an agent to play, or replays and folders.")
    ],
    agent: Annotated[
        str | None, typer.Option(help="With an id: a name (expert), a model's path, file.py or module:name.")
    ] = None,
    episodes: Annotated[int | None, typer.Option(help=f"With an id: how many to play ({DEFAULT_EPISODES}).")] = None,
    seed: Annotated[
        int | None, typer.Option(help="With an id: the first episode's seed (0). The rest count up.")
    ] = None,
    epsilon: Annotated[
        float | None, typer.Option(metavar="P", help="With an id: the chance that each action is a random one (0).")
    ] = None,
    test_episodes: Annotated[
        bool, typer.Option("--test-episodes", help="With replays: take test and validation episodes too.")
    ] = False,
    vecnormalize: Statistics = None,
    anchors: Anchors = None,
    assignments: Assignments = None,
) -> None:
    """Write a Minari dataset, from an agent's episodes or from replays.

    It goes where Minari looks: $MINARI_DATASETS_PATH, or ~/.minari/datasets. --set obs_type=pixels chooses what is
    stored, and what an agent sees unless it needs another view.
    """
    from rich import progress
    from rich.console import Console

    import raingym
    from raingym import games
    from raingym.checks import counted, real_number, unknown
    from raingym.replay import dataset, folder

    settings = parse_assignments(assignments)
    if len(sources) == 1 and sources[0] in games.ids():
        view = {key: settings.pop(key) for key in dataset.VIEW_KEYWORDS if key in settings}
        agent, seeds = agent or "expert", _seeds(seed, episodes, settings)
        epsilon = real_number("--epsilon", epsilon or 0, 0, 1)
        player = _player(agent, sources[0], vecnormalize, settings, view)
        # Random play is then drawn from each episode's seed, and not from one generator for them all.
        replays, count = _played(player, sources[0], seeds, 1 if agent == "random" else epsilon, settings), len(seeds)
        pair = chosen_anchors(anchors, sources[0], player.env_keywords | settings)
        agent = f"{agent}, epsilon {epsilon:g}" if epsilon else agent
    else:
        view, paths = settings, folder.find(sources)
        for path in paths:
            if not (path.exists() or path.suffix or path.parent.is_file()):
                raise ValueError(unknown("id or folder", str(path), games.ids()))
        if any(option is not None for option in (agent, episodes, seed, epsilon, vecnormalize)):
            raise ValueError(
                "--agent, --episodes, --seed, --epsilon and --vecnormalize go with an id, not with replays"
            )
        replays, count, pair = map(folder.load, paths), len(paths), None
        if anchors is not None:
            first = folder.load(paths[0])
            pair = chosen_anchors(anchors, first.id, first.env_keywords)
    home = dataset.check(name, view)
    columns = (*progress.Progress.get_default_columns(), progress.MofNCompleteColumn())
    with progress.Progress(*columns, console=Console(stderr=True)) as bar:

        def tracked() -> Iterator["Replay"]:
            yield from bar.track(replays, count, description="Episodes")
            bar.update(bar.task_ids[0], description="Reference scores")  # at other settings, they take a while

        made = raingym.make_dataset(name, tracked(), algorithm=agent, anchors=pair, test_episodes=test_episodes, **view)
    print(f"{name}: {counted(made.total_episodes, 'episode')}, {counted(made.total_steps, 'step')}, in {home}")


def _seeds(seed: int | None, episodes: int | None, settings: dict[str, Any]) -> range:
    from raingym.checks import whole_number
    from raingym.engine.seeds import TRAINING_SEEDS

    if "seed_range" in settings:
        raise ValueError("A dataset's episode seeds are chosen with --seed and --episodes, not with seed_range")
    count = whole_number("--episodes", DEFAULT_EPISODES if episodes is None else episodes, 1, MAX_EPISODES)
    first = whole_number("--seed", seed or 0, 0, TRAINING_SEEDS[1] - count)  # so no dataset holds a test episode
    return range(first, first + count)


def _player(
    agent: str, env_id: str, vecnormalize: str | None, settings: dict[str, Any], view: dict[str, Any]
) -> "Predictor":
    """The agent sees the stored view, as it would under `eval`, unless it needs another."""
    own = make_agent(agent, env_id, vecnormalize, settings)
    wanted, needed = view.get("obs_type"), own.env_keywords.get("obs_type")
    if view and (None in (wanted, needed) or wanted == needed):
        with contextlib.suppress(ValueError):
            return make_agent(agent, env_id, vecnormalize, settings | view)
    return own


def _played(
    player: "Predictor", env_id: str, seeds: range, epsilon: float, settings: dict[str, Any]
) -> Iterator["Replay"]:
    """A model's arithmetic may depend on the size of its batch. So it always plays a whole one, whatever is kept."""
    import raingym

    policy = player.as_policy()
    for start in range(seeds.start, seeds.stop, AT_ONCE):
        kept = min(AT_ONCE, seeds.stop - start)
        played = range(start, start + (kept if policy.script_reads or policy.one_at_a_time else AT_ONCE))
        yield from raingym.record(player, env_id, seeds=played, epsilon=epsilon, **settings)[:kept]
