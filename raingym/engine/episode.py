"""The part of a game's state that the engine reads and writes."""

from raingym.engine.records import flag, real, whole, word
from raingym.engine.settings import EngineSettings

FIELD = 640  # px, the side of the square field
FRAME_RATE = 60  # frames a second
MAX_FRAME = 2**30
MAX_SCORE = 2**24  # float32 observations hold whole numbers exactly up to here

PLAYING = 0
DECIDING = 1  # time stands still, and a step is one call of the game's `press`
OVER = 2


class Episode:
    """The base of every game's state, which a subclass extends with `whole`, `real` and `flag` fields.

    Rules read `settings` and `frame`, add to `score`, and set `phase` and `is_success`. While they keep `idle` true, a
    step goes on with no action. Each episode starts from all zeros.
    """

    settings: EngineSettings
    episode_seed: int = whole(0, 2**63 - 1)
    rng: int = word()
    sticky_rng: int = word()  # a stream apart, so that sticky actions do not change what the game draws
    frame: int = whole(0, MAX_FRAME)  # frames played
    score: int = whole(-MAX_SCORE, MAX_SCORE)  # a step's reward is the change in this
    held_x: float = real(-1, 1)  # the steering in force
    held_y: float = real(-1, 1)
    phase: int = whole(PLAYING, OVER)
    is_success: bool = flag()
    idle: bool = flag()  # the player has nothing to decide, so the step goes on with whole steps of waiting
