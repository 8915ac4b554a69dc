from raingym.games.firefly.state import State

from raingym.engine.compiler import f32, rule
from raingym.engine.episode import FIELD, OVER
from raingym.engine.lanes import clip, length
from raingym.engine.rng import uniform

REACH = 30


@rule
def reset(game: State) -> None:
    game.x = game.y = f32(FIELD / 2)
    place_firefly(game)


@rule
def tick(game: State, steer_x: float, steer_y: float) -> None:
    game.x = clip(game.x + steer_x * game.settings.speed, 0, FIELD)
    game.y = clip(game.y + steer_y * game.settings.speed, 0, FIELD)
    if length(game.fly_x - game.x, game.fly_y - game.y) < REACH:
        game.score += 1
        place_firefly(game)
    if game.frame >= game.settings.duration:
        game.phase = OVER


@rule
def place_firefly(game: State) -> None:
    game.fly_x, game.fly_y = uniform(game, 0, FIELD), uniform(game, 0, FIELD)
