"""The picture of Story's shop."""

from collections.abc import Mapping
from typing import NamedTuple

from raingym.engine.episode import FIELD
from raingym.engine.scene import Scene
from raingym.games.raindrop import art, look
from raingym.games.raindrop.state import TOP_LEVEL
from raingym.render import hud
from raingym.render.canvas import CENTRE, LEFT, RIGHT, WHITE, Box, Canvas
from raingym.render.sprites import Art


class Ware(NamedTuple):
    title: str
    effect: str
    amount: str  # the effect of one level, to be filled in from the game's settings
    icon: Art


WARES = (  # in the order of UPGRADES
    Ware("Size", "A bigger catcher", "+{size_step:g} pixels of radius", art.catcher),
    Ware("Thrust", "Speed up and brake faster", "+{thrust_step:.0%} to speed up and brake", art.arrows),
    Ware("Lightning rod", "Shake off a strike sooner", "{rod_step:.0%} off the stun of a strike", art.bolt),
    Ware("Extra lives", "More misses in every game", "+{life_step} to the lives in each game", hud.heart),
)
CARDS = tuple(Box(100, 150 + 78 * place, 440, 68) for place in range(len(WARES)))
START = Box(200, 478, 240, 46)
CARD, BRIGHT, DIM = (38, 52, 88), (140, 196, 255), (128, 142, 170)


def is_open(scene: Scene) -> bool:
    return bool(scene.value(look.SHOP))


def is_affordable(scene: Scene, upgrade: int) -> bool:
    return 0 < scene.value(look.FIRST_UPGRADE + upgrade) <= scene.value(look.MONEY)


def draw(canvas: Canvas, scene: Scene, settings: Mapping[str, float] | None = None) -> None:
    draw_wares(canvas, scene, settings)
    canvas.panel(START, hud.GOLD, 12)
    canvas.text("Next game (Enter)", *START.centre, 19, (40, 30, 10))


def draw_wares(canvas: Canvas, scene: Scene, settings: Mapping[str, float] | None, lit: int | None = None) -> None:
    """The amounts are not in the scene, so they show only with `settings`. `lit` is the upgrade pointed at."""
    canvas.fill((8, 12, 26, 150))
    canvas.text("Shop", FIELD / 2, 76, 40)
    money = hud.Counter(f"{scene.value(look.MONEY):,.0f}", hud.coin, hud.GOLD)
    hud.draw_counters(canvas, [money], CENTRE, 108)
    for upgrade, (ware, card) in enumerate(zip(WARES, CARDS, strict=True)):
        offer, affordable = scene.one(look.FIRST_UPGRADE + upgrade), is_affordable(scene, upgrade)
        right, middle = card.left + card.width, card.centre[1]
        canvas.panel(card, CARD if affordable else (*CARD, 150), 12)
        if upgrade == lit:
            canvas.panel(card, BRIGHT, 12, 2)
        canvas.text(str(upgrade + 1), card.left + 20, middle, 15, DIM)
        canvas.sprite(ware.icon, card.left + 60, middle, 20)
        ink = WHITE if upgrade == lit else BRIGHT if affordable else DIM
        canvas.text(ware.title, card.left + 96, middle - 12, 19, ink, LEFT)
        effect = ware.amount.format_map(settings) if settings else ware.effect
        canvas.text(effect, card.left + 96, middle + 13, 14, hud.PALE if affordable else DIM, LEFT)
        for level in range(TOP_LEVEL):
            pip = Box(right - 16 - 20 * (TOP_LEVEL - level) + 4, middle + 10, 16, 8)
            canvas.panel(pip, hud.GREEN if level < offer.vx else (16, 24, 44), 3)
        if offer.value:
            price = f"{offer.value:,.0f}"
            canvas.text(price, right - 16, middle - 12, 19, hud.GOLD if affordable else DIM, RIGHT)
            canvas.sprite(hud.coin, right - 30 - canvas.width_of(price, 19), middle - 12, 8)
        else:
            canvas.text("Top level", right - 16, middle - 12, 16, hud.GREEN, RIGHT)
