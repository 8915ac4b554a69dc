"""The ladder of the agents' measured scores, and the medal for beating each agent."""

from typing import NamedTuple

from raingym.arcade.ui.lines import MIDDLE, Line, Row
from raingym.evaluation.protocol import ladder
from raingym.render.canvas import BLACK, LEFT, RIGHT, WHITE, Box, Canvas
from raingym.render.hud import GOLD, GREEN, PALE
from raingym.render.sprites import Paint, Pen, mix, star

# Violet, bronze, silver, gold and blue: the weakest agent's first.
MEDAL_COLOURS = ((164, 104, 228), (208, 132, 72), (214, 222, 234), (255, 208, 84), (60, 200, 255))
BAR_LEFT, BAR_LENGTH = 222, 250


def medal(pen: Pen, colour: Paint) -> None:
    for side, ribbon in ((-1, (214, 60, 72)), (1, (70, 130, 236))):
        pen.polygon([(side * 0.95, -1.9), (side * 0.2, -1.9), (-side * 0.35, -0.6), (side * 0.4, -0.6)], ribbon)
    pen.disc(0, 0, 1, mix(colour, BLACK, 0.3))
    pen.disc(0, 0, 0.82, colour)
    pen.polygon(star(5, 0.62, 0.27), mix(colour, BLACK, 0.35))


def medal_colour_of(env_id: str, agent: str | None) -> Paint | None:
    """The medal for beating an agent. One that is not on the id's ladder has none."""
    scores = ladder(env_id)
    if agent not in scores:
        return None
    return MEDAL_COLOURS[min(sum(score < scores[agent] for score in scores.values()), len(MEDAL_COLOURS) - 1)]


class LadderRow(NamedTuple):
    name: str
    score: float
    share: float  # of the top score
    medal_colour: Paint | None  # None for the person
    height: float = 23

    def draw(self, canvas: Canvas, y: float) -> None:
        ink, length = (PALE if self.medal_colour else WHITE), max(BAR_LENGTH * self.share, 3)
        canvas.text(self.name, BAR_LEFT - 12, y, 15, ink, RIGHT)
        canvas.panel(Box(BAR_LEFT, y - 6, length, 12), self.medal_colour or GREEN, 4)
        canvas.text(f"{self.score:,.{1 if self.medal_colour else 0}f}", BAR_LEFT + length + 9, y, 14, ink, LEFT)


class MedalLine(NamedTuple):
    """A medal, and the words that announce it."""

    text: str
    colour: Paint
    height: float

    def draw(self, canvas: Canvas, y: float) -> None:
        canvas.sprite(medal, MIDDLE - canvas.width_of(self.text, 16) / 2 - 5, y + 4, 8, self.colour)
        canvas.text(self.text, MIDDLE + 13, y, 16, GOLD)


def ladder_lines(env_id: str, score: int) -> list[Row]:
    """The agents' mean scores with a person's score among them, the highest first."""
    if not (scores := ladder(env_id)):
        return []
    top = max(*scores.values(), score, 1)
    rows = [LadderRow(name, mean, mean / top, medal_colour_of(env_id, name)) for name, mean in scores.items()]
    rows.append(LadderRow("You", score, score / top, None))
    rows.sort(key=lambda row: -row.score)
    return [*rows, Line("The agents' scores are their means over the test episodes.", 12)]
