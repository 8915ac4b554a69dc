"""Pictures, which are made from the entity table alone."""

import copy
from concurrent.futures import ThreadPoolExecutor

import gymnasium
import numpy as np
import pygame
import pytest

from raingym import games
from raingym.engine.scene import KIND, VALUE
from raingym.envs.rendering.viewer import Viewer
from raingym.games.boomshine import look as boomshine
from raingym.games.flood import art as flood_art
from raingym.games.flood import look as flood
from raingym.games.raindrop import look as raindrop
from raingym.render import canvas, sprites


def first_table(env_id, *without):
    table, _ = gymnasium.make(env_id, obs_type="entities").reset(seed=0)
    return table[~np.isin(table[:, KIND], (0, *without))]


def picture(env_id, table, *more_rows):
    return Viewer(games.load(env_id), False).picture(np.array([*table, *more_rows], np.float32)).astype(int)


def forget_sprites():
    sprites._kept.clear()
    sprites._kept_bytes = 0


def footprint(env_id, table, row):
    """The pixels that one more row changes plainly."""
    return np.abs(picture(env_id, table, row) - picture(env_id, table)).max(axis=2) > 24


def test_a_picture_depends_on_the_table_and_not_on_what_was_drawn_before(env_id):
    env = gymnasium.make(env_id, render_mode="rgb_array")
    env.reset(seed=1)
    first, twin = env.render(), copy.deepcopy(env)
    for _ in range(5):
        env.step(0)
    assert (env.render() != first).any()
    pygame.quit()
    forget_sprites()
    assert (twin.render() == first).all()
    assert (first.shape, first.dtype) == ((640, 640, 3), np.uint8)
    assert not pygame.display.get_init()
    assert pygame.mixer.get_init() is None


def test_threads_can_draw_at_once():
    tables = {env_id: first_table(env_id) for env_id in games.IDS}
    alone = [picture(*each) for each in tables.items()]
    forget_sprites()
    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(list(pool.map(picture, tables, tables.values())), alone)


@pytest.mark.parametrize(
    ("env_id", "kind"),
    [
        *(("Raindrop-v0", kind) for kind in (raindrop.SCORE, raindrop.GOAL, raindrop.CLOCK)),
        *(("RaindropStory-v0", kind) for kind in (raindrop.LIVES, raindrop.WARNING, raindrop.LIGHTNING)),
        *(("RaindropStory-v0", kind) for kind in (raindrop.MONEY, raindrop.SHOP)),
        *(("FloodStorm-v0", kind) for kind in (flood.SCORE, flood.LEVEL, flood.UMBRELLA_HELD, flood.SHELTER)),
        *(("Boomshine-v0", kind) for kind in (boomshine.GOAL, boomshine.COUNT, boomshine.CLICKS, boomshine.LIVES)),
    ],
)
def test_what_a_player_must_know_is_in_the_picture(env_id, kind):
    table = first_table(env_id)
    changed = table.copy()
    changed[table[:, KIND] == kind, VALUE] += 61
    assert (picture(env_id, changed) != picture(env_id, table)).any()


@pytest.mark.parametrize("kind", flood.PUDDLES)
@pytest.mark.parametrize("radius", [3, 17.3, 39, 41.5, 150])
def test_a_puddle_is_true_to_its_hit_area(kind, radius):
    bare = first_table("FloodStorm-v0", *flood.PUDDLES, *flood.PRIZES)
    drawn = footprint("FloodStorm-v0", bare, (kind, 160.4, 480.7, 1, 0, radius, 0))
    y, x = np.mgrid[:640, :640] + 0.5
    depth = radius - np.hypot(x - 160.4, y - 480.7)
    assert drawn[depth > 1.2].all()
    assert not drawn[depth < -1.5].any()


@pytest.mark.parametrize("kind", flood.PRIZES)
def test_a_prize_fills_its_square_and_lies_under_puddles(kind):
    bare, prize = first_table("FloodStorm-v0", *flood.PUDDLES, *flood.PRIZES), (kind, 100, 200, 0, 0, 12, 1)
    drawn = footprint("FloodStorm-v0", bare, prize)
    assert drawn[188:212, 88:112].mean() > 0.95
    assert drawn.sum() == drawn[188:212, 88:112].sum()
    assert not footprint("FloodStorm-v0", [*bare, (flood.PUDDLE, 100, 200, 0, 0, 30, 0)], prize).any()


def test_flood_starts_blue_and_each_level_has_its_own_colours():
    red, green, blue = flood_art.land_of(0).water
    assert blue > 1.5 * max(red, green)
    assert flood_art.land_of(0).wood == flood_art.BROWN
    for part in ("ground", "water", "wood"):
        assert len({getattr(land, part) for land in map(flood_art.land_of, range(48))}) == 48


def at_level(table, level):
    table = table.copy()
    table[table[:, KIND] == flood.LEVEL, VALUE] = level
    return table


def test_treasure_takes_each_levels_colour_and_a_new_puddle_stands_out_from_every_ground():
    def light(pixel):
        return ((pixel / 255) ** 2.2) @ (0.2126, 0.7152, 0.0722) + 0.05

    bare, woods = first_table("Flood-v0", flood.PUDDLE, flood.BOX), set()
    rows = (flood.BOX, 100, 200, 0, 0, 20, 1), (flood.PUDDLE, 300, 200, 0, 0, 3, 0)
    for level in range(24):
        drawn = picture("Flood-v0", at_level(bare, level), *rows)
        woods.add(tuple(drawn[212, 100]))
        assert light(np.array(flood_art.land_of(level).ground)) / light(drawn[200, 300]) > 7
    assert len(woods) == 24


@pytest.mark.parametrize(
    ("env_id", "others", "hazard", "size"),
    [
        ("Flood-v0", [], flood.PUDDLE, 3),
        ("FloodStorm-v0", [(flood.PULSER, 500, 20, 0, 0, 30, 0)], flood.PUDDLE, 3),
        ("Boomshine-v0", [], boomshine.MINE, 15),
        ("Raindrop-v0", [], raindrop.DROP, 6),
    ],
)
def test_no_counter_hides_a_hazard(env_id, others, hazard, size):
    bare = [*first_table(env_id, hazard), *others]
    clear = picture(env_id, bare, (hazard, 200, 500, 0, 0, size, 0))[499:501, 199:201]
    for x in (27, 47, 110):  # an icon, a number and a word
        assert (picture(env_id, bare, (hazard, x, 23, 0, 0, size, 0))[22:24, x - 1 : x + 1] == clear).all()


def test_letters_are_no_further_apart_in_a_word_than_alone():
    sheet = canvas.offscreen()
    for pair in ("tt", "ms", "gy"):
        assert sheet.width_of(pair * 10, 18) == pytest.approx(
            sum(sheet.width_of(each * 10, 18) for each in pair), abs=3
        )


@pytest.mark.parametrize("kind", [boomshine.BUBBLE, boomshine.BURST, boomshine.CLICK])
def test_classic_bubbles_and_bursts_are_white_and_80_percent_opaque_on_black(kind):
    bare = first_table("BoomshineClassic-v0", boomshine.BUBBLE)
    drawn = picture("BoomshineClassic-v0", bare, (kind, 300, 300, 0, 0, 15, 1))
    assert drawn[300, 300].tolist() == [204, 204, 204]
    assert drawn[400, 400].tolist() == [0, 0, 0]
    assert len(np.unique(drawn[280:320, 280:320])) > 8  # its edge is soft


def test_gold_and_mines_differ_from_bubbles_in_shape():
    bare = first_table("Boomshine-v0", *boomshine.PIECES)
    kinds = (boomshine.BUBBLE, boomshine.GOLD, boomshine.MINE)
    shapes = [footprint("Boomshine-v0", bare, (kind, 300, 300, 0, 0, 15, 1)) for kind in kinds]
    assert all((shapes[n] ^ shapes[n - 1]).sum() > 100 for n in range(3))


def test_the_sprites_kept_stay_within_their_limit(monkeypatch):
    monkeypatch.setattr(sprites, "CACHE_BYTES", 2**20)
    sheet = canvas.offscreen()
    for radius in range(1, 120):
        sheet.disc(320, 320, radius, (1, 2, 3, 4))
    assert 0 < sum(each.get_pitch() * each.get_height() for each in sprites._kept.values()) <= 2**20
