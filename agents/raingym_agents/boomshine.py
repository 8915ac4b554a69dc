"""Boomshine's expert: rebuild the scene from the entity table, then try clicks and waiting times on the real core."""

import itertools

import numpy as np

from raingym.engine.compiler import rule
from raingym.engine.jit.build import INDEX, array
from raingym.engine.records import allocate, take
from raingym.engine.scene import KIND, SIZE, VALUE, VY, X, Y
from raingym.engine.sets import without
from raingym.envs.core import Core
from raingym.games.boomshine import look
from raingym.games.boomshine.physics import play_physics
from raingym.games.boomshine.pieces import as_set, place_pieces
from raingym.games.boomshine.rules import count_hits, has_bursts, press
from raingym.games.boomshine.state import DIAMETERS, MAX_BUBBLES, RATES, Boomshine
from raingym_agents.base import Agent, first_rows

WAIT = 0
GOAL_WORTH, CLICK_WORTH = 1000, 3  # in points
MEMORY = 2**20  # scenes whose planned actions are kept
_AGES = {(diameter / 2, rate): age for age, (diameter, rate) in enumerate(zip(DIAMETERS, RATES, strict=True))}
_PIECES = np.int64(1) << np.arange(MAX_BUBBLES)  # each as a set of one
_FREE = (look.BUBBLE, look.GOLD, look.MINE)


@rule
def run_frame(game: Boomshine) -> None:
    hit = play_physics(game)
    if hit:
        count_hits(game, hit)


def let_pass(games: np.ndarray, frames: int) -> None:
    for _ in range(frames):
        run_frame(games[0])


def try_clicks(games: np.ndarray, controls: np.ndarray, worth: np.ndarray) -> None:
    """Play each click out from `games[0]`, on `games[1]`."""
    for action in range(1, len(controls)):
        games[1] = games[0]
        game = games[1]
        press(game, 1, controls[action, 0], controls[action, 1])
        while has_bursts(game) and game.free:
            run_frame(game)
        worth[action] = game.points + CLICK_WORTH * game.clicks + GOAL_WORTH * (game.count >= game.goal)


class Search(Agent):
    """It stops looking ahead early, once it has a click that reaches the goal."""

    obs_type = "entities"
    pause = 120  # frames between the moments at which clicks are tried
    most_moments = 8
    moments_once_safe = 6

    def __init__(self, env: Core) -> None:
        super().__init__(env)
        self._planned: dict[int, int] = {}  # the action for each scene on the way to a planned click

    def act(self, observations: np.ndarray) -> np.ndarray:
        tables, choices = np.asarray(observations, np.float32), np.full(len(observations), WAIT)
        kinds = tables[:, :, KIND]
        bubbles, click_bursts = (kinds == look.BUBBLE) | (kinds == look.GOLD), (kinds == look.CLICK).sum(axis=1)
        for row in np.flatnonzero((first_rows(tables, look.CLICKS)[:, VALUE] != 0) & bubbles.any(axis=1)).tolist():
            scene = _fingerprint(tables[row, :, X], tables[row, :, Y], bubbles[row], click_bursts[row])
            if scene not in self._planned:
                games = self._rebuild(tables[row])
                self._remember(games, *self._search(games, _value(tables[row], look.CLOCK)))
            choices[row] = self._planned[scene]
        return self.as_actions(choices)

    def _search(self, scene: np.ndarray, frames_left: int) -> tuple[int, int]:
        """The best number of steps to wait, and the click to make then."""
        rules, pause = self.game.rules, self.steps_in(self.pause)
        search = rules.kernel(try_clicks, array(np.float32, 2), array(np.int64))
        games, worth = take(scene, [0, 0]), np.full(len(self.controls), -GOAL_WORTH, np.int64)
        best, plan, frames = -GOAL_WORTH, (0, WAIT), pause * self.settings["frameskip"]
        for moment in range(min(self.most_moments, (frames_left - 1) // frames + 1)):
            if moment >= self.moments_once_safe and best > GOAL_WORTH / 2:
                break
            search(games, self.controls, worth)
            if worth.max() > best:
                best, plan = int(worth.max()), (moment * pause, int(worth.argmax()))
            rules.kernel(let_pass, INDEX)(games, frames)
        return plan

    def _remember(self, games: np.ndarray, steps: int, click: int) -> None:
        if len(self._planned) > MEMORY:
            self._planned = dict(itertools.islice(self._planned.items(), MEMORY // 2, None))
        game, wait = games[0], self.game.rules.kernel(let_pass, INDEX)
        x, y = game["x"], game["y"]
        for step in range(steps + 1):
            bubbles = _PIECES & without(game["free"], game["mined"]) != 0
            self._planned[_fingerprint(x, y, bubbles, game["click_count"])] = click if step == steps else WAIT
            wait(games, self.settings["frameskip"])

    def _rebuild(self, table: np.ndarray) -> np.ndarray:
        """One record, which holds the scene in the table."""
        games = allocate(self.game.rules.dtype, 1)
        game = games.view(np.recarray)[0]
        pieces = table[np.isin(table[:, KIND], look.PIECES)]
        kinds, clicks = pieces[:, KIND], table[table[:, KIND] == look.CLICK]
        place_pieces(game, pieces[:, X : VY + 1])
        game.free, game.bursting = as_set(np.isin(kinds, _FREE)), as_set(kinds == look.BURST)
        game.golden, game.mined = as_set(kinds == look.GOLD), as_set(kinds == look.MINE)
        game.age[np.flatnonzero(kinds == look.BURST)] = _ages(pieces[kinds == look.BURST])
        game.click_count = count = len(clicks)
        game.click_x[:count], game.click_y[:count], game.click_age[:count] = clicks[:, X], clicks[:, Y], _ages(clicks)
        game.count, game.goal, game.clicks = _value(table, look.COUNT), _value(table, look.GOAL), 1
        settings = games["settings"]
        settings["clicks"], settings["gold_points"] = 1, _value(table, look.GOLD)
        settings["mine_cost"] = -_value(table, look.MINE)
        return games


class CampaignSearch(Search):
    moments_once_safe = 1  # a campaign has twelve levels to search


class PatientSearch(Search):
    """Classic's planner: it tries more moments, and all of them."""

    pause = 60
    most_moments = moments_once_safe = 16


def _value(table: np.ndarray, kind: int) -> int:
    """The value in the first row of a kind, or 0."""
    rows = table[:, KIND] == kind
    return int(table[rows.argmax(), VALUE]) if rows.any() else 0


def _ages(bursts: np.ndarray) -> list[int]:
    return [_AGES[size, rate] for size, rate in bursts[:, [SIZE, VALUE]]]


def _fingerprint(x: np.ndarray, y: np.ndarray, bubbles: np.ndarray, click_bursts: int) -> int:
    return hash((x[bubbles].tobytes(), y[bubbles].tobytes(), int(click_bursts)))
