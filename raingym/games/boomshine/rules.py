"""Boomshine's rules: clicks, points, levels and lives. How bubbles move and burst is in `physics`."""

import numpy as np

from raingym.engine.compiler import rare_rule, rule
from raingym.engine.episode import FIELD, OVER
from raingym.engine.rng import uniform
from raingym.engine.sets import EMPTY, count_members, indices_below, without
from raingym.games.boomshine.physics import play_physics
from raingym.games.boomshine.pieces import add_click, add_piece, clear_pieces
from raingym.games.boomshine.state import BUBBLES_A_LEVEL, FREE_PLAY_FRAMES, GOALS, Boomshine

LAST_LEVEL = len(GOALS)
LAST_GOLD_LEVEL = 10  # a second click would make the last two levels easy


@rule
def reset(game: Boomshine) -> None:
    game.level, game.lives = 1, max(game.settings.lives, 1)
    lay_level(game)


@rule
def press(game: Boomshine, button: int, x: float, y: float) -> None:
    """Spend a click, if there is one in hand."""
    if game.clicks > 0:
        add_click(game, pixel_at(x), pixel_at(y))
        game.clicks_used += 1
        if not is_free_play(game):
            game.clicks -= 1


@rule
def tick(game: Boomshine, unused_x: float, unused_y: float) -> None:
    hit = play_physics(game)
    if hit:
        count_hits(game, hit)
    expire_clicks(game)
    if not has_bursts(game) and (game.clicks == 0 or free_bubbles(game) == EMPTY):
        end_level(game)
    game.idle = game.settings.fast_forward and game.clicks == 0


@rule
def pixel_at(share: float) -> int:
    return int(np.rint((np.float64(share) + 1) * (FIELD / 2)))


@rule
def is_free_play(game: Boomshine) -> bool:
    return game.settings.clicks == 0


@rule
def has_bursts(game: Boomshine) -> bool:
    return game.bursting != EMPTY or game.click_count > 0


@rule
def free_bubbles(game: Boomshine) -> int:
    """The set of bubbles that have not burst. Mines do not count."""
    return without(game.free, game.mined)


@rule
def count_hits(game: Boomshine, hit: int) -> None:
    """A level adds to the score only what it makes above its best earlier attempt, so losing never pays."""
    settings = game.settings
    gold, mines = count_members(hit & game.golden), count_members(hit & game.mined)
    plain = count_members(hit) - gold - mines
    game.count += plain + gold
    game.clicks += gold
    game.points += plain + gold * settings.gold_points - mines * settings.mine_cost
    game.score = game.banked + max(game.points, game.best)
    game.bubbles_burst += plain
    game.gold_burst += gold
    game.mines_hit += mines


@rule
def expire_clicks(game: Boomshine) -> None:
    game.quiet_frames = 0 if has_bursts(game) else game.quiet_frames + 1
    if game.quiet_frames >= game.settings.click_time or (is_free_play(game) and game.frame >= FREE_PLAY_FRAMES):
        game.clicks_expired += game.clicks
        game.clicks = 0


@rule
def end_level(game: Boomshine) -> None:
    if game.count < game.goal:
        game.levels_failed += 1
        game.lives = max(game.lives - 1, 0)
        game.best = max(game.points, game.best)
    elif game.level < game.settings.levels:
        game.level += 1
        game.banked, game.best = game.score, 0
    else:
        game.is_success = True
        game.score += game.settings.life_bonus * game.lives
    if game.is_success or game.lives == 0:
        game.phase, game.missed_goal = OVER, not game.is_success
    else:
        lay_level(game)


@rare_rule
def lay_level(game: Boomshine) -> None:
    """Gold bubbles come first in the list, and mines, which are extra, last."""
    settings, level = game.settings, game.level
    bubbles = settings.bubbles or BUBBLES_A_LEVEL * level
    gold = share_of(settings.gold, level, LAST_GOLD_LEVEL) if level <= LAST_GOLD_LEVEL else 0
    mines = share_of(settings.mines, level, LAST_LEVEL)
    game.goal = settings.goal or GOALS[level - 1]
    game.count = game.points = game.quiet_frames = 0
    game.clicks = max(settings.clicks, 1)
    clear_pieces(game)
    for _ in range(bubbles + mines):
        x, y = uniform(game, 0, FIELD), uniform(game, 0, FIELD)
        add_piece(game, x, y, uniform(game, -1, 1), uniform(game, -1, 1))
    game.golden, game.mined = indices_below(gold), without(game.free, indices_below(bubbles))


@rule
def share_of(most: int, level: int, fullest_level: int) -> int:
    """An early level's share of something, rounded up."""
    return (most * level + fullest_level - 1) // fullest_level
