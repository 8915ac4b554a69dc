"""A tiny game in the cells of a notebook, which pays `bonus(game)` a frame."""

import linecache
import textwrap

import gymnasium as gym

FIRST_CELL = """
    import enum, types
    import numba, numpy as np, raingym
    from raingym import authoring as rg

    PAY = 1

    class Settings(rg.EngineSettings):
        duration: int = rg.setting(8, 1, 100, "Frames.")

    class Toy(rg.Episode):
        settings: Settings
        x: float = rg.real(0, 1)
        cells: rg.Array = rg.whole(0, 9, 4)

    @rg.rule
    def bonus(game):
        return PAY

    @rg.rule
    def reset(game):
        game.x = 0.5

    @rg.rule
    def tick(game, x, y):
        game.score += bonus(game)
        if game.frame >= game.settings.duration:
            game.phase = rg.OVER

    @rg.rule
    def observe(game, out):
        out[0] = game.x

    def describe(game, table):
        pass

    def build(**more):
        parts = dict(
            title="Toy", rules=rg.Rules(Toy, reset, tick, observe, describe), settings=rg.offer(Settings), rows=1,
            actions=[rg.Action("stay")], features=[rg.Feature("x", 0, 1)], look=rg.Look((0, 0, 0), {1: rg.Kind("dot")}),
        )
        return rg.Game(**parts | more)
"""
REGISTER = "GAME = build(); raingym.register('Toy-v0', GAME)"


class Notebook:
    def __init__(self, *cells):
        self.names, self._count = {"__name__": "__main__"}, 0
        self.run(FIRST_CELL, *cells)

    def run(self, *cells):
        for cell in map(textwrap.dedent, cells):
            self._count += 1
            name = f"<cell {self._count}>"
            linecache.cache[name] = (len(cell), None, cell.splitlines(keepends=True), name)
            exec(compile(cell, name, "exec"), self.names)


def toy():
    return gym.make("Toy-v0", frameskip=1).unwrapped


def paid(env=None):
    """What one frame pays."""
    env = env or toy()
    env.reset(seed=0)
    return env.step(0)[1]
