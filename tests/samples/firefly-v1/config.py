from raingym.games.firefly import look, observe, rules
from raingym.games.firefly.state import Settings, State

from raingym.engine.actions import Action, Axis
from raingym.engine.hooks import Rules
from raingym.engine.settings import offer
from raingym.games.game import Game

FIREFLY = Game(
    id="Firefly-v0",
    title="Firefly",
    summary="Net the firefly as often as you can.",
    reward="1 for each catch.",
    ending="The clock runs out.",
    rules=Rules(State, rules.reset, rules.tick, observe.observe, observe.describe),
    settings=offer(Settings),
    actions=(Action("stay"), Action("left", x=-1), Action("right", x=1), Action("up", y=-1), Action("down", y=1)),
    axes=(Axis("vx", "The speed to the right, as a share of `speed`."), Axis("vy", "The speed downwards.")),
    features=observe.FEATURES,
    rows=4,
    look=look.LOOK,
)
