"""Story's rules: games as in Survival, with a shop between them."""

from collections.abc import Mapping

from raingym.checks import brief, require_known, true_or_false, whole_number
from raingym.engine.compiler import f32, rule
from raingym.engine.episode import DECIDING, MAX_SCORE, OVER, PLAYING
from raingym.engine.spec import Edit
from raingym.games.raindrop.rules import clear_sky, out_of_lives, weather
from raingym.games.raindrop.state import LIFE, MOVES, ROD, SIZE, THRUST, TOP_LEVEL, UPGRADES, RaindropStory

UPGRADE_COUNT = len(UPGRADES)
MAX_START_MONEY = 10_000_000


@rule
def reset(game: RaindropStory) -> None:
    clear_sky(game)
    equip(game)


@rule
def tick(game: RaindropStory, push: float, unused: float) -> None:
    before = game.score
    weather(game, push)
    game.money = min(game.money + game.score - before, MAX_SCORE)
    if out_of_lives(game):
        game.games_played += 1
        if game.games_played >= game.settings.games:
            game.phase, game.lost_last_life = OVER, True
        else:
            game.phase = DECIDING
            clear_sky(game)
            equip(game)


@rule
def press(game: RaindropStory, button: int, x: float, y: float) -> None:
    """In the shop, buy the upgrade on this button if it is affordable, and otherwise start the next game."""
    if game.phase != DECIDING:
        return
    if button and can_buy(game, button - 1):
        buy(game, button - 1)
    else:
        game.phase = PLAYING
        game.held_x = f32(0)
    equip(game)


@rule
def buy(game: RaindropStory, upgrade: int) -> None:
    game.money -= price_of(game, upgrade)
    game.upgrades[upgrade] += 1
    game.size_bought += upgrade == SIZE
    game.thrust_bought += upgrade == THRUST
    game.rod_bought += upgrade == ROD
    game.life_bought += upgrade == LIFE


@rule
def price_of(game: RaindropStory, upgrade: int) -> int:
    """The price of the upgrade's next level, or 0 at the top."""
    level = int(game.upgrades[upgrade])
    return game.settings.price * (level + 1) if level < TOP_LEVEL else 0


@rule
def can_buy(game: RaindropStory, upgrade: int) -> bool:
    return game.phase == DECIDING and 0 < price_of(game, upgrade) <= game.money


@rule
def equip(game: RaindropStory) -> None:
    """Fit the catcher for its next game, and list the actions that are open."""
    settings, levels = game.settings, game.upgrades
    game.catcher_radius = settings.catcher_radius + settings.size_step * f32(levels[SIZE])
    game.thrust = settings.thrust * (f32(1) + settings.thrust_step * f32(levels[THRUST]))
    game.stun_frames = int(f32(settings.stun_frames) * (f32(1) - settings.rod_step * f32(levels[ROD])))
    game.lives = settings.lives + settings.life_step * levels[LIFE]
    for action in range(MOVES + UPGRADE_COUNT):
        game.action_mask[action] = action < MOVES or can_buy(game, action - MOVES)


# Reset options. These run as plain Python, on a record that `reset` has just filled.


def start_with_money(value: object) -> Edit:
    money = whole_number("money", value, 0, MAX_START_MONEY)

    def edit(game: RaindropStory) -> None:
        game.money = money

    return edit


def start_with_upgrades(value: object) -> Edit:
    if not isinstance(value, Mapping):
        raise ValueError(f"upgrades must be a dict of levels, such as {{'size': 2}}, not {brief(value)}")
    require_known("upgrade", value, UPGRADES)
    levels = [whole_number(f"The level of {name}", value.get(name, 0), 0, TOP_LEVEL) for name in UPGRADES]

    def edit(game: RaindropStory) -> None:
        game.upgrades[:] = levels
        equip(game)

    return edit


def start_in_shop(value: object) -> Edit:
    phase = DECIDING if true_or_false("in_shop", value) else PLAYING

    def edit(game: RaindropStory) -> None:
        game.phase = phase
        equip(game)

    return edit
