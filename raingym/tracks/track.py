"""A track, and a trial: one training run on it. docs/tracks.md has the rules."""

import dataclasses
import hashlib
import time
from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Self, TypeVar

import gymnasium
from gymnasium.spaces import flatdim

from raingym.checks import as_builtin, brief, is_sequence, one_of, whole_number
from raingym.engine.seeds import TRAINING_SEEDS
from raingym.envs.core import Core
from raingym.envs.env import Env
from raingym.envs.make import make_sb3_env
from raingym.envs.vector import VectorEnv
from raingym.evaluation.protocol import VALIDATION_SEEDS, Suite, ids_of
from raingym.evaluation.report import Episode, Report
from raingym.evaluation.scoring import DEFAULT_SPACES, player_for, score, shows_palette
from raingym.reports.collection import Results
from raingym.runs.provenance import provenance
from raingym.runs.run import MAX_NAME
from raingym.schema import json_object
from raingym.tracks import actions
from raingym.tracks.budget import ONE_PROCESS, Budget
from raingym.tracks.playback import SEEDS, Playback

if TYPE_CHECKING:
    from raingym.envs.sb3 import SB3VecEnv

ANY_STACK = ("frame_stack", "any")  # among a track's keywords: each learner chooses its own
CURVE_SEEDS = VALIDATION_SEEDS[:32]
EPISODES_OF_A_TRIAL = 2**32
BLOCKS = TRAINING_SEEDS[1] // EPISODES_OF_A_TRIAL
MAX_SEEDS, MAX_STEPS = 1000, 10**15
FIRST_STREAM = 2**61  # of envs that are not seeded, far from the seeds that people choose

AnyEnv = TypeVar("AnyEnv", Env, VectorEnv, "SB3VecEnv")
_released: dict[str, "Track"] = {}


class Track:
    """A budget of `steps` for each training run, with one run for each of the `seeds` on each id of the `suite`.

    `keywords` are the env keywords of all training and testing. With `frame_stack="any"`, each learner chooses that.
    """

    name: str
    ids: tuple[str, ...]
    seeds: tuple[int, ...]
    steps: int
    _keywords: dict[str, Any]
    _checked: dict[str, dict[str, Any]]  # if there are any, as each id's env has taken them

    def __init__(self, name: str, suite: Suite, steps: int, seeds: Iterable[int] = range(10), **keywords: Any) -> None:
        if not isinstance(name, str) or not name.strip() or not name.isprintable() or len(name) > MAX_NAME:
            raise ValueError(f"A track's name must be a line of text of up to {MAX_NAME} characters, not {brief(name)}")
        if not is_sequence(seeds) or not 1 <= len(seeds) <= MAX_SEEDS:  # type: ignore[arg-type]
            raise ValueError(f"seeds must be a list of 1 to {MAX_SEEDS:,} seeds, such as range(10), not {brief(seeds)}")
        for keyword in keywords.keys() & {"seed_range", "render_mode"}:
            raise TypeError(f"A track does not take {keyword}")
        own_seeds = tuple(whole_number("Each of seeds", seed, 0, BLOCKS - 1) for seed in seeds)
        if len(set(own_seeds)) < len(own_seeds):
            raise ValueError(f"seeds must all differ, and these are {brief(own_seeds)}")
        ids, steps = tuple(ids_of(suite)), whole_number("steps", steps, 1, MAX_STEPS)
        vars(self).update(name=name, ids=ids, seeds=own_seeds, steps=steps, _keywords=as_builtin(keywords))
        checked = {env_id: Core(env_id, 1, **self.keywords).env_keywords() for env_id in ids if self.keywords}
        vars(self).update(_checked=json_object("keywords", checked))
        if name in _released and self != _released[name]:
            raise ValueError(f"{name} is a released track, which never changes. Give this one another name")

    @property
    def allows_frame_stack(self) -> bool:
        """Whether each learner chooses its own `frame_stack`."""
        return ANY_STACK in self._keywords.items()

    @property
    def keywords(self) -> dict[str, Any]:
        """The env keywords that the track fixes."""
        return {name: value for name, value in as_builtin(self._keywords).items() if (name, value) != ANY_STACK}

    def start(self, env_id: str, seed: int) -> "Trial":
        """Begin the training run of one id and one seed."""
        return Trial(self, env_id, seed)

    def to_dict(self) -> dict[str, Any]:
        """Its rules, as a run stores them under `track_rules`."""
        rules = {"ids": self.ids, "seeds": self.seeds, "steps": self.steps, "keywords": self._keywords}
        return json_object("keywords", rules)

    def require_place(self, env_id: str, seed: int) -> None:
        """Raise ValueError unless the track has a run of this id and seed."""
        one_of(f"id of {self.name}", env_id, self.ids)
        if seed not in self.seeds:
            raise ValueError(f"The seeds of {self.name} are {brief(list(self.seeds))}, and {seed} is not among them")

    def require_keywords(self, env_id: str, used: Mapping[str, Any]) -> None:
        """Raise ValueError unless an env with these keywords plays the id as the track does."""
        due, found = self._checked.get(env_id, DEFAULT_SPACES), DEFAULT_SPACES | json_object("keywords", used)
        free = {"seed_range", "frame_stack"} if self.allows_frame_stack else {"seed_range"}
        if not shows_palette(due["obs_type"]):  # a report then names none
            free.add("palette")
        for name in sorted((due.keys() | found.keys()) - free):
            if due.get(name) != found.get(name):
                own = f"{name}={brief(due[name])}" if name in due else f"the default {name}"
                raise ValueError(f"{self.name} is played with {own}, not {brief(found.get(name, 'the default'))}")

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"A track never changes. For other {name}, make one of your own with raingym.Track")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Track) and (self.name, self.to_dict()) == (other.name, other.to_dict())

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return f"<Track {self.name}: {self.steps:,} steps for each of {len(self.seeds)} seeds on {', '.join(self.ids)}>"


class Trial:
    """One training run on a track. All of its envs, and any copies of them, spend one budget. `Track.start` makes it.

    Its envs play only `episode_seeds`, which no other trial has. `curve` holds the points that `check` has added, and
    `results` what `finish` returned.
    """

    def __init__(self, track: Track, env_id: str, seed: int) -> None:
        self.track, self.id, self.seed = track, str(env_id).rpartition(":")[2], whole_number("seed", seed, 0)
        track.require_place(self.id, self.seed)
        place = int.from_bytes(hashlib.sha256(f"{track.name} {self.id}".encode()).digest()[:8], "little")
        first = (place + self.seed) % BLOCKS * EPISODES_OF_A_TRIAL
        self.episode_seeds = range(first, first + EPISODES_OF_A_TRIAL)
        self.curve: list[dict[str, float]] = []
        self.results: Results | None = None
        self._budget = Budget(track.steps, self.episode_seeds)
        self._declared, self._slots_made, self._frame_stacks = 0, 0, set[int]()
        self._began = time.process_time(), time.monotonic()

    @property
    def steps_left(self) -> int:
        """The steps that it may still take. A step of a batch takes one for each slot."""
        return self._budget.steps_left

    @property
    def steps_taken(self) -> int:
        """The steps of its envs so far, and those declared with `spend`."""
        return self._budget.steps_taken

    def make(self, **keywords: Any) -> gymnasium.Env:
        """`gym.make`, within the budget."""
        return gymnasium.make(self._spec(), **keywords)

    def make_vec(self, num_envs: int = 1, **keywords: Any) -> gymnasium.vector.VectorEnv:
        """`gym.make_vec`, within the budget."""
        if keywords.get("vectorization_mode") in ("async", gymnasium.VectorizeMode.ASYNC):
            raise TypeError(ONE_PROCESS)
        return gymnasium.make_vec(self._spec(), num_envs, **keywords)

    def make_sb3_env(self, n_envs: int = 1, seed: int | None = None, **keywords: Any) -> "SB3VecEnv":
        """`raingym.make_sb3_env`, within the budget."""
        return self._guarded(make_sb3_env(self.id, n_envs, seed, **self._keywords(keywords)))

    def spend(self, steps: int) -> None:
        """Declare steps that were taken elsewhere: in JAX, in the simulator, or before a run was resumed."""
        self._budget.spend(steps := whole_number("steps", steps, 0))
        self._declared += steps

    def check(self, agent: object, **options: Any) -> Report:
        """Score an agent on 32 validation episodes, and add that to the curve. It costs no steps.

        It takes the agents of `evaluate`, and its `batched`, `wrap`, `vecnormalize` and `frame_stack`.
        """
        clocks = self._clocks()
        report, _ = self._score(agent, options, CURVE_SEEDS)
        self.curve.append({"steps": self.steps_taken, **clocks, "mean_return": report.mean_return})
        return report

    def finish(self, name: str, agent: object, *, config: Any = None, **options: Any) -> Results:
        """End the trial, and score its final policy on the test episodes. `options` are those of `check`.

        It returns `Results` with one run, which holds those episodes' actions. `config` is any JSON.
        """
        run = {"name": name, "id": self.id, "seed": self.seed, "steps": self.steps_taken, **self._clocks()}
        report, played = self._score(agent, options, SEEDS, keeps_actions=True)
        stored = actions.encode([episode.actions for episode in played])
        if not report.on_protocol:  # which the settings of a user's own track may explain
            Playback(report, stored, self.track.keywords).check_report(options.get("anchors"))
        run |= {"track": self.track.name, "track_rules": self.track.to_dict(), **provenance(), "curve": self.curve}
        run |= {"budget": self.track.steps, "declared_steps": self._declared, "curve_episodes": len(CURVE_SEEDS)}
        run |= {"scripted": False} | ({} if config is None else {"config": config})  # even if it counted no steps
        run |= {"report": json_object("report", report.to_dict()), "actions": stored}
        self.results = Results.from_runs([run])
        self._budget.close("This trial has finished, and a trial is scored once. Its results are in trial.results")
        return self.results

    def _spec(self) -> gymnasium.envs.registration.EnvSpec:
        """The id's spec, with entry points that lead here. So an env that is made again from its spec counts too."""

        def single(**keywords: Any) -> Env:
            return self._guarded(Env(**self._keywords(keywords)))

        def batch(**keywords: Any) -> VectorEnv:
            return self._guarded(VectorEnv(**self._keywords(keywords)))

        vars(single)["metadata"] = Env.metadata  # from which Gymnasium learns the render modes
        return dataclasses.replace(gymnasium.spec(self.id), entry_point=single, vector_entry_point=batch)

    def _keywords(self, given: dict[str, Any]) -> dict[str, Any]:
        if given.get("seed_range") is not None:
            raise ValueError("A trial's envs take no seed_range: they play the episodes of trial.episode_seeds")
        return {**self.track.keywords, **given, "seed_range": self.episode_seeds}

    def _guarded(self, env: AnyEnv) -> AnyEnv:
        self._budget.require_open()
        core = env.core
        self.track.require_keywords(self.id, core.env_keywords())
        core.first_seed = FIRST_STREAM + self._slots_made
        core.seed(core.first_seed)
        core.batch.guard = self._budget
        self._slots_made += core.batch.size
        self._frame_stacks.add(core.frame_stack)
        return env

    def _score(
        self, agent: object, options: dict[str, Any], seeds: Sequence[int], keeps_actions: bool = False
    ) -> tuple[Report, list[Episode]]:
        """An agent is scored with the frame stack that it was trained with."""
        self._budget.require_open()
        track, stacks = self.track, self._frame_stacks
        for name in options.keys() & {"episodes", "seeds", "max_episode_steps"}:
            raise TypeError(f"A track chooses the episodes and plays each to its end, so this takes no {name}")
        stack = {"frame_stack": max(stacks)} if len(stacks) == 1 and max(stacks) > 1 else {}
        keywords: dict[str, Any] = track.keywords | stack | options
        if (anchors := keywords.pop("anchors", None)) is not None and track.name in TRACKS:
            raise TypeError(f"{track.name} is scored against each id's own anchors, so this takes no others")
        player = player_for(agent, self.id, **keywords)
        player.keeps_actions = keeps_actions
        report, played = score(player, seeds=seeds, anchors=anchors)
        track.require_keywords(self.id, report.keywords)
        seen = player.policy.observation_space or player.batch.spaces[0]  # stacked by VecFrameStack, or by a wrapper
        if seen is not None and not track.allows_frame_stack:
            frames, rest = divmod(flatdim(seen), flatdim(player.batch.core.observation_space))
            if frames > 1 and not rest:
                raise ValueError(f"This agent stacks {frames} observations, which {track.name} does not allow")
        return report, played

    def _clocks(self) -> dict[str, float]:
        cpu, wall = time.process_time() - self._began[0], time.monotonic() - self._began[1]
        return {"cpu_seconds": round(cpu, 3), "wall_seconds": round(wall, 3)}

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __repr__(self) -> str:
        return f"<Trial of {self.track.name}: {self.id}, seed {self.seed}, {self.steps_left:,} steps left>"


_released["core-1M"] = Track("core-1M", "core", 1_000_000)
_released["core-10M"] = Track("core-10M", "core", 10_000_000)
_released["memory-10M"] = Track("memory-10M", "memory", 10_000_000, frame_stack="any")
TRACKS: Mapping[str, Track] = MappingProxyType(_released)
