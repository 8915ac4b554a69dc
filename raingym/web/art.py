"""The games' art, recorded as lists of shapes that `static/painter.js` draws at any size."""

import itertools
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

from raingym.arcade.audio import synth
from raingym.arcade.games import boomshine as boomshine_presenter
from raingym.arcade.games import flood as flood_presenter
from raingym.arcade.games import presenter
from raingym.arcade.ui import debounce, medals
from raingym.engine import episode, scene
from raingym.games.boomshine import art as boomshine_art
from raingym.games.boomshine import look as boomshine_look
from raingym.games.boomshine import picture as boomshine_picture
from raingym.games.flood import art as flood_art
from raingym.games.flood import controls as flood_controls
from raingym.games.flood import look as flood_look
from raingym.games.flood import night_picture as flood_night
from raingym.games.flood import picture as flood_picture
from raingym.games.raindrop import art as raindrop_art
from raingym.games.raindrop import look as raindrop_look
from raingym.games.raindrop import night_picture as raindrop_night
from raingym.games.raindrop import picture as raindrop_picture
from raingym.games.raindrop import shop_picture
from raingym.render import default_picture, hud, look
from raingym.render.sprites import Art, Paint, Pen, Point

Shape = list[Any]  # the name of one of the painter's shapes, and its arguments

BOLT_ENDS = tuple((x, 600) for x in (100, 250, 400, 550))  # the page moves one of these bolts onto the catcher
FLOOD_ROUNDS = 3  # of the lands. Each round is later in the evening, and the page repeats the last
GLOW_STOPS = 40


class _PenRecorder(Pen):
    def __init__(self, shapes: list[Shape], factor: float = 1) -> None:
        self._shapes, self._factor = shapes, factor

    def scaled(self, factor: float) -> Pen:
        return _PenRecorder(self._shapes, self._factor * factor)

    def disc(self, x: float, y: float, radius: float, paint: Paint) -> None:
        self.ring(x, y, radius, 0, paint)

    def ring(self, x: float, y: float, radius: float, width: float, paint: Paint) -> None:
        self._shapes.append(["disc", *self._scaled(x, y, radius), paint, *self._scaled(width)])

    def box(self, left: float, top: float, right: float, bottom: float, paint: Paint, corner: float = 0) -> None:
        box = self._scaled(left, top, right - left, bottom - top)
        self._shapes.append(["panel", box, paint, *self._scaled(corner)])

    def polygon(self, points: Sequence[Point], paint: Paint) -> None:
        self._shapes.append(["polygon", [self._scaled(*point) for point in points], paint])

    def line(self, points: Sequence[Point], width: float, paint: Paint) -> None:
        self._shapes.append(["line", [self._scaled(*point) for point in points], *self._scaled(width), paint])

    def _scaled(self, *lengths: float) -> list[float]:
        return [round(length * self._factor, 3) for length in lengths]


class _CanvasRecorder:
    """Stands in for a `Canvas`, with the methods that scenery uses."""

    flash = 1.0

    def __init__(self, drawings: "Drawings") -> None:
        self.shapes: list[Shape] = []
        self._drawings = drawings

    def __getattr__(self, name: str) -> Callable[..., None]:
        if name not in ("fill", "gradient", "disc", "panel", "polygon", "line"):
            raise AttributeError(name)
        return lambda *arguments: self.shapes.append([name, *_rounded(arguments)])

    def sprite(self, art: Art, x: float, y: float, radius: float, *arguments: Any) -> None:
        self.shapes.append(["sprite", self._drawings.sprite(art, *arguments), x, y, radius])


class Drawings:
    """The drawings of one page. Each is recorded once, and is known by its place in `shapes`."""

    def __init__(self) -> None:
        self.shapes: list[list[Shape]] = []
        self._places: dict[tuple[Any, ...], int] = {}

    def sprite(self, art: Art, *arguments: Any) -> int:
        """What `art(pen, *arguments)` draws."""
        shapes: list[Shape] = []
        return self._record(art, _PenRecorder(shapes), shapes, arguments)

    def scenery(self, draw: Callable[..., None], *arguments: Any) -> int:
        """What `draw(canvas, *arguments)` draws."""
        canvas = _CanvasRecorder(self)
        return self._record(draw, canvas, canvas.shapes, arguments)

    def sprites_of(self, module: ModuleType, *names: str) -> dict[str, int]:
        return {name: self.sprite(getattr(module, name)) for name in names}

    def _record(self, draw: Callable[..., None], recorder: Any, shapes: list[Shape], arguments: tuple[Any, ...]) -> int:
        if (key := (draw, *arguments)) not in self._places:
            draw(recorder, *arguments)
            self._places[key] = len(self.shapes)
            self.shapes.append(shapes)
        return self._places[key]


def _rounded(value: Any) -> Any:
    return [_rounded(each) for each in value] if isinstance(value, list | tuple) else round(value, 1)


def _constants(*modules: ModuleType) -> dict[str, Any]:
    """The numbers, colours and boxes that these modules name in capitals, so that the page repeats none of them."""

    def is_numeric(value: Any) -> bool:
        return all(map(is_numeric, value)) if isinstance(value, tuple) else isinstance(value, int | float)

    named = itertools.chain.from_iterable(vars(module).items() for module in modules)
    return {name: value for name, value in named if name.isupper() and is_numeric(value)}


def _common(drawings: Drawings) -> dict[str, Any]:
    return {
        **_constants(episode, scene, look, default_picture, presenter, hud, debounce),
        **drawings.sprites_of(hud, "heart", "coin", "clock"),
        "medals": [(colour, drawings.sprite(medals.medal, colour)) for colour in medals.MEDAL_COLOURS],
        "crosshair": drawings.sprite(boomshine_presenter.crosshair),
    }


def _raindrop(drawings: Drawings) -> dict[str, Any]:
    both, strengths = (False, True), range(raindrop_picture.FLASH_FRAMES + 1)

    def catchers(gaze: int) -> list[list[int]]:
        return [[drawings.sprite(raindrop_art.catcher, gaze, stunned, rod) for rod in both] for stunned in both]

    def strikes(end: Point) -> list[int]:
        return [drawings.scenery(raindrop_picture.draw_strike, end, left / strengths[-1]) for left in strengths]

    return {
        **_constants(raindrop_art, raindrop_picture, shop_picture),
        **drawings.sprites_of(raindrop_art, "drop", "drop_icon", "bolt"),
        "kinds": _constants(raindrop_look),
        "catchers": [catchers(gaze) for gaze in range(-2, 3)],
        "strikes": [(end, strikes(end)) for end in BOLT_ENDS],
        "village": drawings.scenery(raindrop_art.night),
        "lit_village": drawings.scenery(raindrop_night.lit_village),
        "fogbound_village": drawings.scenery(raindrop_night.fogbound_village),
        "wares": [{**ware._asdict(), "icon": drawings.sprite(ware.icon)} for ware in shop_picture.WARES],
    }


def _flood(drawings: Drawings) -> dict[str, Any]:
    def land(level: int) -> dict[str, Any]:
        name, ground, water, wood = flood_art.land_of(level)
        shore, deep, foam, waters = flood_picture.paints_of(water)
        return {
            **{"name": name, "shore": shore, "deep": deep, "waters": waters},
            "ground": drawings.scenery(flood_art.ground, ground),
            "chest": drawings.sprite(flood_art.chest, wood),
            "waves": drawings.sprite(flood_art.waves, foam),
        }

    glow, count = flood_night.glow_of(GLOW_STOPS), len(flood_art.LANDS)
    return {
        **_constants(flood_art, flood_picture, flood_night, flood_controls, flood_presenter),
        **drawings.sprites_of(flood_art, "chest", "umbrella", "marker"),
        "kinds": _constants(flood_look),
        "lands": [[land(turn * count + place) for place in range(count)] for turn in range(FLOOD_ROUNDS)],
        "prizes": {kind: drawings.sprite(art) for kind, art in flood_picture.PRIZE_ART.items()},
        "currents": [drawings.sprite(flood_art.current, degrees) for degrees in range(0, 360, 15)],
        "glow": [tuple(glow.get_at((GLOW_STOPS + stop, GLOW_STOPS)))[:3] for stop in range(GLOW_STOPS + 1)],
    }


def _boomshine(drawings: Drawings) -> dict[str, Any]:
    return {
        **_constants(boomshine_art, boomshine_picture, boomshine_presenter),
        "CHIMES": synth.CHIMES,
        **drawings.sprites_of(boomshine_art, "bubble", "plain_bubble", "gold", "mine", "cursor"),
        "kinds": _constants(boomshine_look),
        "bubbles": [drawings.sprite(boomshine_art.bubble, colour) for colour in boomshine_art.COLOURS],
        "deep": drawings.scenery(boomshine_art.deep),
    }


# By the name of the presenter that places them. Every page has the first.
ART = {"": _common, "raindrop": _raindrop, "flood": _flood, "boomshine": _boomshine}
