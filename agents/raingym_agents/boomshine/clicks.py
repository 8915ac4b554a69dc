"""The compiled search behind Boomshine's expert: what each click would be worth, by the game's own rules.

Free pieces move the same way whatever is clicked, so all the clicks are played out together, against one record that
moves them. Most of a burst's life reaches nothing, so a calendar says in which frame each must next be looked at.
"""

import numpy as np

from raingym.engine.compiler import f32, rule
from raingym.engine.sets import EMPTY, each_member, first_member, holds, only, without
from raingym.games.boomshine.physics import END_OF_LIST, burst_neighbours, move_bubbles, rest_for
from raingym.games.boomshine.rules import count_hits, press
from raingym.games.boomshine.state import BUBBLE_AGE, SPENT, Boomshine

GOAL_WORTH, CLICK_WORTH = 1000, 3  # in points
AHEAD = 64  # frames in the calendar, which wraps around


@rule
def spread(
    games: np.ndarray, trial: Boomshine, due: np.ndarray, frame: int, burst: tuple[float, float, int, int]
) -> int:
    """Let a burst (its x, y, age and place in the list) catch the trial's free pieces. Return how long it can rest."""
    (x, y, age, place), moved, field = burst, games[1], games[2]
    field.free = trial.free
    gap = burst_neighbours(field, x, y, age, place)
    for piece in each_member(without(trial.free, field.free)):
        trial.x[piece], trial.y[piece], trial.age[piece] = field.x[piece], field.y[piece], BUBBLE_AGE
        field.x[piece], field.y[piece] = moved.x[piece], moved.y[piece]  # in other trials it is still free
        if not holds(trial.mined, piece):
            due[(frame + (piece < place)) % AHEAD] |= only(piece)  # an earlier piece has had its turn in this frame
    trial.free = field.free
    return min(rest_for(field, gap, age), AHEAD - 2)


@rule
def spread_bubble_bursts(games: np.ndarray, trial: Boomshine, due: np.ndarray, frame: int) -> None:
    """A burst's `age` is what it will be when it is next due."""
    now = frame % AHEAD
    while due[now]:
        piece = first_member(due[now])
        due[now], age = without(due[now], only(piece)), int(trial.age[piece])
        if age < SPENT:
            wait = 1 + spread(games, trial, due, frame, (trial.x[piece], trial.y[piece], age, piece))
            trial.age[piece] += wait
            due[(frame + wait) % AHEAD] |= only(piece) if age + wait < SPENT else EMPTY


@rule
def spread_click_bursts(games: np.ndarray, trial: Boomshine, due: np.ndarray, frame: int) -> None:
    trial.click_rest = AHEAD
    for click in range(trial.click_count):
        x, y, age = f32(trial.click_x[click]), f32(trial.click_y[click]), trial.click_age[click] + frame
        if age < SPENT:
            trial.click_rest = min(trial.click_rest, spread(games, trial, due, frame, (x, y, age, END_OF_LIST)))


def try_clicks(
    games: np.ndarray, trials: np.ndarray, calendar: np.ndarray, controls: np.ndarray, worth: np.ndarray
) -> None:
    """Play each action but the first from `games[0]`. Two more `games`, `trials` and `calendar` are room to work in."""
    games[1], calendar[:] = games[0], EMPTY
    for action in range(1, len(controls)):
        trials[action], calendar[0, action] = games[0], games[0].bursting
        press(trials[action], 1, controls[action, 0], controls[action, 1])
    frame, end = 0, SPENT
    while frame <= end:
        move_bubbles(games[1])
        games[2] = games[1]
        for action in range(1, len(controls)):
            if calendar[frame % AHEAD, action]:
                spread_bubble_bursts(games, trials[action], calendar[:, action], frame)
                end = max(end, frame + AHEAD)
        for action in range(1, len(controls) if frame < SPENT else 0):
            trials[action].click_rest -= 1
            if trials[action].click_rest < 0:
                spread_click_bursts(games, trials[action], calendar[:, action], frame)
        frame += 1
    for action in range(1, len(controls)):
        trial = trials[action]
        count_hits(trial, without(games[0].free, trial.free))
        worth[action] = trial.points + CLICK_WORTH * trial.clicks + GOAL_WORTH * (trial.count >= trial.goal)
