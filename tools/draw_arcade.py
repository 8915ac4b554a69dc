"""Draw docs/images: the menu with a moment from each game as its expert plays it, and the result of a versus match."""

import os
import tempfile
from pathlib import Path

import pygame
from time_frames import finish_loading, open_menu, played

import raingym
import raingym_agents
from raingym.arcade.app import Arcade
from raingym.arcade.play.modes import MODES
from raingym.arcade.play.versus import open_versus
from raingym.arcade.screens import match_screens
from raingym.engine.scene import Scene
from raingym.games.boomshine import look as boomshine
from raingym.games.boomshine import picture as boomshine_picture
from raingym.games.flood import look as flood
from raingym.games.flood import picture as flood_picture
from raingym.games.raindrop import look as raindrop
from raingym.games.raindrop import picture as raindrop_picture
from raingym.render.window import Square

SIDE, GAP = 400, 8
IMAGES = Path(__file__).parents[1] / "docs" / "images"
MOMENTS = (
    (
        "RaindropSurvival-v0",
        raindrop_picture,
        lambda scene: scene.value(raindrop.LIGHTNING) == 27 and len(scene.all(raindrop.DROP)) > 2,
    ),
    ("FloodStorm-v0", flood_picture, lambda scene: scene.value(flood.LEVEL) == 4 and scene.value(flood.CLOCK) == 170),
    (
        "Boomshine-v0",
        boomshine_picture,
        lambda scene: len(scene.all(boomshine.BURST)) > 9 and scene.value(boomshine.LEVEL) > 8,
    ),
)


def draw_games(arcade: Arcade) -> None:
    for _ in range(330):
        arcade.screen.tick()
    sheet = pygame.Surface((4 * SIDE + 3 * GAP, SIDE), 0, 32)
    sheet.fill("white")
    arcade.screen.draw(Square(0, 0, SIDE).canvas(sheet))
    for place, (env_id, picture, is_the_moment) in enumerate(MOMENTS, 1):
        scene = next(filter(is_the_moment, map(Scene, played(env_id))))
        picture.draw(Square(place * (SIDE + GAP), 0, SIDE).canvas(sheet), scene)
    pygame.image.save(sheet, IMAGES / "arcade.png")


def draw_versus(arcade: Arcade, env_id: str = "FloodStorm-v0") -> None:
    """The ppo agent stands in for the person."""
    open_versus(arcade, MODES[env_id], "greedy")
    finish_loading(arcade)
    series = arcade.screen.series
    (replay,) = raingym.record(raingym_agents.make("ppo", env_id), env_id, seeds=[series.match.episode_seed])
    for action in replay.actions:
        series.match.skip(action)
    match_screens.end(series)
    while not series.is_decided:
        arcade.screen.tick()
    while arcade.debouncer.awaits_rest:  # until then its buttons are dim
        arcade.advance(0.1)
    pygame.display.set_mode((918, 480))
    arcade.draw()
    pygame.image.save(pygame.display.get_surface(), IMAGES / "versus.png")


def main() -> None:
    arcade = open_menu()
    draw_games(arcade)
    draw_versus(arcade)
    arcade.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(RAINGYM_HOME=home, SDL_AUDIODRIVER="dummy", SDL_VIDEODRIVER="dummy")
        main()
