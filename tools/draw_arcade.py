"""Draw docs/images/arcade.png: the menu, and a moment from each game as its expert plays it."""

import os
import tempfile
from pathlib import Path

import pygame
from time_frames import open_menu, played

from raingym.engine.scene import Scene
from raingym.games.boomshine import look as boomshine
from raingym.games.boomshine import picture as boomshine_picture
from raingym.games.flood import look as flood
from raingym.games.flood import picture as flood_picture
from raingym.games.raindrop import look as raindrop
from raingym.games.raindrop import picture as raindrop_picture
from raingym.render.window import Square

SIDE, GAP = 400, 8
TARGET = Path(__file__).parents[1] / "docs" / "images" / "arcade.png"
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


def main() -> None:
    arcade = open_menu()
    for _ in range(330):
        arcade.screen.tick()
    sheet = pygame.Surface((4 * SIDE + 3 * GAP, SIDE), 0, 32)
    sheet.fill("white")
    arcade.screen.draw(Square(0, 0, SIDE).canvas(sheet))
    for place, (env_id, picture, is_the_moment) in enumerate(MOMENTS, 1):
        scene = next(filter(is_the_moment, map(Scene, played(env_id))))
        picture.draw(Square(place * (SIDE + GAP), 0, SIDE).canvas(sheet), scene)
    pygame.image.save(sheet, TARGET)
    arcade.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(RAINGYM_HOME=home, SDL_AUDIODRIVER="dummy", SDL_VIDEODRIVER="dummy")
        main()
