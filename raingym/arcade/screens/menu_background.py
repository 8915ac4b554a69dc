"""The rain behind the menu, with an agent catching it."""

from collections.abc import Callable
from typing import Any

from raingym.arcade.games.presenter import Effects, PlaySound
from raingym.arcade.games.raindrop import caught_and_missed, lightning_strikes
from raingym.engine.episode import FRAME_RATE
from raingym.engine.scene import Scene
from raingym.envs.env import Env
from raingym.games.raindrop import art, look, picture
from raingym.render.canvas import Canvas

ID, CATCHER = "Raindrop-v0", "expert"
SETTINGS: dict[str, Any] = {
    "frameskip": 1,
    "continuous": True,
    "min_gap": 55,  # gaps this long, and thrust this high, put every drop within reach
    "max_gap": 85,
    "thrust": 3.0,
    "stun_frames": 0,
    "lightning_rate": 1 / (14 * FRAME_RATE),
    "duration": 3600 * FRAME_RATE,
}
BOLT_FRAMES = 26
VOLUME = 0.3


class MenuBackground:
    def __init__(self, make_agent: Callable[..., Any], play: PlaySound, seed: int | None = None) -> None:
        """It plays its first frame here, so that all of it is compiled."""
        self._env = Env(ID, **SETTINGS)
        self._agent, self._play = make_agent(CATCHER, ID, **SETTINGS), play
        self._observation, _ = self._env.reset(seed=seed)
        self.scene = Scene(self._env.core.table(0))
        self._effects = Effects()
        self._bolt, self._bolt_x = 0, 0.0
        self.tick()

    def tick(self) -> None:
        action, _ = self._agent.predict(self._observation, deterministic=True)
        self._observation, _, ended, _, _ = self._env.step(action)
        if ended:
            self._observation, _ = self._env.reset()
        before, self.scene = self.scene, Scene(self._env.core.table(0))
        self._effects.tick()
        self._bolt = max(self._bolt - 1, 0)
        for drop in caught_and_missed(before, self.scene)[0]:
            self._play("catch", VOLUME)
            self._effects.splash(drop.x, drop.y, art.WATER)
        if lightning_strikes(before, self.scene):
            self._play("thunder", 2 * VOLUME)
            self._bolt, self._bolt_x = BOLT_FRAMES, (self.scene.one(look.CATCHER).x + 300) % 600 + 20

    def draw(self, canvas: Canvas) -> None:
        picture.draw_weather(canvas, self.scene)
        if self._bolt:  # it lands well away from the catcher, which plays on
            picture.draw_strike(canvas, (self._bolt_x, art.GROUND_Y), self._bolt / BOLT_FRAMES)
        self._effects.draw(canvas)
