from raingym.games.firefly import look

from raingym.engine.scene import Scene
from raingym.render.canvas import Canvas


def draw(canvas: Canvas, scene: Scene) -> None:
    canvas.fill(look.LOOK.background)
    for entity in scene.all(look.NET, look.FLY):
        canvas.disc(entity.x, entity.y, entity.size, look.KINDS[entity.kind].colour)
    canvas.text(f"{scene.value(look.SCORE):.0f}", 30, 30, 24)
