"""The list of falling drops, which is kept in the order that they will reach the catcher's height."""

from raingym.engine.compiler import f32, rule
from raingym.engine.lanes import LANES, Lanes, block_at, blocks, greater, sqrt
from raingym.engine.sets import each_member
from raingym.games.raindrop.state import CATCHER_Y, MAX_DROPS, NOWHERE, Raindrop


@rule
def time_to_land(game: Raindrop, y: Lanes, speed: Lanes) -> Lanes:
    """Solve the fall for the frames until a drop is at the catcher's height: 0 once it has got there."""
    twice_height = f32(2) * greater(f32(CATCHER_Y) - y, 0)
    return twice_height / (speed + sqrt(speed * speed + game.settings.gravity * twice_height))


@rule
def clear_drops(game: Raindrop) -> None:
    game.drop_count = 0
    for drops in blocks(MAX_DROPS):
        game.drop_y[drops] = NOWHERE


@rule
def insert_drop(game: Raindrop, x: float, speed: float) -> None:
    """Put a drop at the top of the sky, and in its place in the list."""
    place = game.drop_count
    if place == MAX_DROPS:
        raise IndexError("there is no room for another drop")
    arrival = time_to_land(game, f32(0), speed)
    while place > 0 and time_to_land(game, game.drop_y[place - 1], game.drop_speed[place - 1]) > arrival:
        copy_drop(game, place - 1, place)
        place -= 1
    game.drop_x[place], game.drop_y[place], game.drop_speed[place] = x, 0, speed
    game.drop_count += 1


@rule
def remove_drops(game: Raindrop, gone: int) -> None:
    """Take a set of drops out of the list."""
    for removed, drop in enumerate(each_member(gone)):
        remove_drop(game, drop - removed)  # each removal moves the later drops up by one


@rule
def remove_drop(game: Raindrop, drop: int) -> None:
    game.drop_count -= 1
    if game.drop_count < LANES:  # the usual case, in which one block moves up with no loop
        move_up(game, drop, 1)
        return
    for later in range(drop, game.drop_count):
        copy_drop(game, later + 1, later)
    game.drop_y[game.drop_count] = NOWHERE


@rule
def move_up(game: Raindrop, first: int, places: int) -> None:
    """Fill a block of the list, from `first` on, with the drops that lie so many places later."""
    block, later = block_at(first), block_at(first + places)
    game.drop_x[block], game.drop_y[block] = game.drop_x[later], game.drop_y[later]
    game.drop_speed[block] = game.drop_speed[later]


@rule
def copy_drop(game: Raindrop, source: int, target: int) -> None:
    game.drop_x[target] = game.drop_x[source]
    game.drop_y[target] = game.drop_y[source]
    game.drop_speed[target] = game.drop_speed[source]
