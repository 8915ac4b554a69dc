"""What the menu offers: the games in their three columns, each with its presenter, and the agents."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from raingym import games
from raingym.arcade.games.boomshine import BoomshinePresenter
from raingym.arcade.games.flood import FloodPresenter
from raingym.arcade.games.presenter import Presenter
from raingym.arcade.games.raindrop import RaindropPresenter
from raingym.games.boomshine.art import bubble
from raingym.games.flood.art import chest
from raingym.games.game import Game
from raingym.games.raindrop.art import drop_icon
from raingym.render.sprites import Art


class Mode(NamedTuple):
    """One button of the menu."""

    env_id: str
    label: str
    suffix: str = ""  # a name for the settings that make it this mode, beyond its id
    settings: Mapping[str, Any] = {}
    summary: str = ""  # where the id's own does not fit

    @property
    def name(self) -> str:
        """Under which its best score is saved."""
        return f"{self.env_id} {self.suffix}".strip()


class Column(NamedTuple):
    title: str
    icon: Art
    modes: tuple[Mode, ...]


STORY = Mode("RaindropStory-v0", "Story")
FREE_PLAY = Mode(
    "BoomshineClassic-v0",
    "Classic, free play",
    "free play",
    {"clicks": None, "click_time": 7200},
    "Boomshine Classic with as many clicks as you like.",
)
_RAINDROP = (
    Mode("Raindrop-v0", "Time Attack"),
    Mode("RaindropSurvival-v0", "Survival"),
    STORY,
    Mode("RaindropNight-v0", "Raindrop Night"),
)
_FLOOD = (Mode("Flood-v0", "Flood"), Mode("FloodStorm-v0", "Flood Storm"), Mode("FloodNight-v0", "Flood Night"))
_BOOMSHINE = (Mode("Boomshine-v0", "Boomshine"), Mode("BoomshineClassic-v0", "Boomshine Classic"), FREE_PLAY)
COLUMNS = (
    Column("Raindrop", drop_icon, _RAINDROP),
    Column("Flood", chest, _FLOOD),
    Column("Boomshine", bubble, _BOOMSHINE),
)
MODES = {mode.name: mode for column in COLUMNS for mode in column.modes}
_PRESENTERS = {"": Presenter, "raindrop": RaindropPresenter, "flood": FloodPresenter, "boomshine": BoomshinePresenter}
_AGENTS = {
    "random": "It picks its actions at random",
    "greedy": "A simple script that never looks ahead",
    "ppo": "A neural network, trained with PPO",
    "expert": "A strong script that looks ahead",
    "kinematic": "The expert, under its other name",
    "planner": "A script that searches for a plan",
}


def describe(agent: str) -> str:
    """What kind of player an agent is, from its name or path."""
    return _AGENTS.get(agent, "An agent of your own")


def mode_of(env_id: str) -> Mode:
    """The mode of any registered id."""
    name = games.load(env_id).id
    return MODES.get(name) or Mode(name, name)


def other_modes() -> list[Mode]:
    """Those of the ids that users have registered. None of their code is loaded yet."""
    return [Mode(env_id, env_id) for env_id in games.ids() if env_id not in MODES]


def presenter_of(game: Game) -> type[Presenter]:
    return _PRESENTERS[game.presenter]
