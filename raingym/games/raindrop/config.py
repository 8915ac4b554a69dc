"""Raindrop's four ids."""

import math
from dataclasses import replace

from raingym.engine.actions import Action, Axis
from raingym.engine.episode import FIELD
from raingym.engine.hooks import Rules
from raingym.engine.settings import Varied, offer
from raingym.engine.spec import Option
from raingym.games.game import Game
from raingym.games.raindrop import look, night, observe, rules, state, story
from raingym.games.raindrop.state import TOP_LEVEL, UPGRADES, Raindrop, RaindropStory, Settings, StorySettings

_MOVES = (Action("left", x=-1), Action("coast"), Action("right", x=1))
_CLOCK = ("duration", "goal")
_SPREAD = FIELD / 2 - state.DROP_MARGIN  # from the middle to the farthest drop
_LUCKY_CATCHES = 3


def _longest_time_attack(frameskip: int, duration: int) -> float:
    return duration / frameskip


def _longest_survival(
    frameskip: int,
    lives: int,
    catcher_radius: float,
    drop_radius: float,
    thrust: float,
    max_gap: int,
    calm: float,
    thicken_frames: int,
    speedup: float,
    games: int = 1,
    size_step: float = 0,
    thrust_step: float = 0,
    life_step: int = 0,
) -> float:
    """The rain speeds up until a catcher that waits in the middle, with every upgrade, misses the far drops."""
    out_of_reach = _SPREAD - catcher_radius - drop_radius - TOP_LEVEL * size_step
    frames_to_reach = math.sqrt(2 * out_of_reach / (thrust * (1 + TOP_LEVEL * thrust_step)))
    unbeaten = thicken_frames + calm * max_gap + state.SPEEDUP_FRAMES * state.CATCHER_Y / frames_to_reach / speedup
    losing = (lives + TOP_LEVEL * life_step + _LUCKY_CATCHES) * max_gap * _SPREAD / out_of_reach
    return games * ((unbeaten + losing) / frameskip + 1) + TOP_LEVEL * len(UPGRADES)


TIME_ATTACK = Game(
    title="Time Attack",
    summary="Catch as many drops as you can in two minutes.",
    reward="1 for each drop caught.",
    ending="The clock runs out, which is a win with `goal` drops or more; or the last life is lost.",
    rules=Rules(Raindrop, rules.reset, rules.tick, observe.observe, observe.describe, reroll=rules.reroll),
    settings=offer(Settings, without=("calm", "thicken_frames", "speedup")),
    actions=_MOVES,
    axes=(Axis("push", "The acceleration, as a share of `thrust`; negative is left."),),
    features=observe.FEATURES,
    rows=len(look.KINDS) - 1 + state.MAX_DROPS,
    look=look.LOOK,
    presenter="raindrop",
    sanity=state.sanity,
    longest_episode=_longest_time_attack,
    splits={
        "thrust": Varied(train=(0.4, 0.65), below=(0.1, 0.25), above=(2, 4)),
        "catcher_radius": Varied(train=(25, 35), below=(4, 12)),
        "gravity": Varied(train=(0.03, 0.05), above=(0.4, 0.8)),
        "max_gap": Varied(train=(45, 65), below=(25, 32), above=(100, 200)),
    },
)

SURVIVAL = replace(
    TIME_ATTACK,
    title="Survival",
    summary="Ten lives in rain that thickens, then falls ever faster.",
    ending="The last life is lost. There is no win.",
    settings=offer(Settings, without=_CLOCK, lives={"default": 10, "none_means": None}),
    longest_episode=_longest_survival,
    info=("lives",),
    splits={},
)

STORY = replace(
    SURVIVAL,
    title="Story",
    summary="Games of Survival, with a shop between them where drops buy upgrades.",
    reward="1 for each drop caught. Spending costs no score.",
    ending="The last life of the last game is lost. There is no win.",
    stage="games_played",
    rules=Rules(
        RaindropStory, story.reset, story.tick, observe.observe_story, observe.describe_story, story.press, rules.reroll
    ),
    settings=offer(
        StorySettings, without=_CLOCK, lives={"default": 5, "none_means": None}, thicken_frames={"default": 1800}
    ),
    actions=(*_MOVES, *(Action(f"buy_{name}", button=1 + upgrade) for upgrade, name in enumerate(UPGRADES))),
    axes=(),
    features=observe.STORY_FEATURES,
    rows=SURVIVAL.rows + len(look.STORY_KINDS),
    look=look.STORY_LOOK,
    sanity=state.story_sanity,
    info=("lives", "money", "action_mask"),
    options={
        "money": Option(story.start_with_money, "The money to start with."),
        "upgrades": Option(story.start_with_upgrades, 'The levels to start with, such as `{"size": 2, "rod": 1}`.'),
        "in_shop": Option(story.start_in_shop, "`True` opens the shop before the first game."),
    },
)

NIGHT = replace(
    TIME_ATTACK,
    title="Raindrop Night",
    summary="Time Attack in fog: remember where each drop will land.",
    veil=night.veil,
    picture="raingym.games.raindrop.night_picture",
    splits={},
)
