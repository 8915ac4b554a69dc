"""No input may crash the arcade."""

import contextlib
import functools
import random

import pygame
import pytest

import raingym
from helpers.arcade_driver import AGENTS, Driver, post
from raingym.arcade import launch
from raingym.arcade.play import agent_process, saves, solo, versus
from raingym.arcade.play.modes import MODES
from raingym.arcade.screens import lists, loading, match_screens, menu, menu_background, playback, watch

EVENTS = 100_000
SIZES = [(1, 1), (37, 200), (160, 160), (301, 160), (160, 999)]  # few, since each size draws its sprites anew
OFTEN = [pygame.K_LEFT, pygame.K_RIGHT, pygame.K_UP, pygame.K_DOWN, pygame.K_SPACE, pygame.K_p, pygame.K_TAB]
SELDOM = [pygame.K_RETURN, pygame.K_ESCAPE, pygame.K_LSHIFT, *map(ord, "rmsnyt1234")]
ANY = [value for name, value in vars(pygame).items() if name.startswith("K_")]
WINDOW_EVENTS = [pygame.WINDOWFOCUSLOST, pygame.WINDOWFOCUSGAINED, pygame.WINDOWLEAVE, pygame.WINDOWMINIMIZED]
MATCH_SCREENS = {
    match_screens.Countdown,
    match_screens.Confirm,
    match_screens.Intro,
    match_screens.Ready,
    match_screens.Play,
    match_screens.Pause,
    match_screens.Result,
}
SCREENS = {
    *(menu.Menu, menu.QuitCard, menu.AgentsGrid, loading.Loading, solo.Shop),
    *(lists.Listing, lists.ReplayList, lists.SettingsList),
    *(*MATCH_SCREENS, match_screens.Banner, versus.VersusResult, watch.Watch, playback.Playback, playback.TakeOver),
}


def post_something(chance, arcade):
    roll, (width, height) = chance.random(), pygame.display.get_surface().get_size()
    place = (chance.randint(-5, width + 5), chance.randint(-5, height + 5))
    if roll < 0.3:
        post(pygame.MOUSEBUTTONDOWN, pos=place, button=chance.choice((1, 1, 1, 2, 3, 4, 5)))
    elif roll < 0.31:
        post(pygame.MOUSEBUTTONDOWN, pos=arcade.square.to_window((320, 320)), button=1)
    elif roll < 0.5:
        post(chance.choice((pygame.MOUSEMOTION, pygame.MOUSEBUTTONUP)), pos=place, button=1)
    elif roll < 0.97:
        key = chance.choice(chance.choices((OFTEN, SELDOM, ANY), (3, 2, 5))[0])
        post(chance.choice((pygame.KEYDOWN, pygame.KEYUP)), key=key)
    elif roll < 0.99:
        post(chance.choice(WINDOW_EVENTS))
    else:
        size = chance.choice(SIZES)
        pygame.display.set_mode(size, pygame.RESIZABLE)
        post(pygame.VIDEORESIZE, size=size, w=size[0], h=size[1])


@pytest.fixture(autouse=True)
def quick_and_repeatable(monkeypatch):
    monkeypatch.setattr("os.fsync", lambda file: None)  # thousands of saves need not each wait for the disk
    monkeypatch.setattr(saves, "taking_turns", contextlib.nullcontext)  # or for other arcades
    monkeypatch.setattr(menu_background, "CATCHER", "greedy")  # it takes no input, and the expert thinks far longer
    monkeypatch.setattr("pygame.display.get_desktop_sizes", lambda: [(320, 200)])
    monkeypatch.setattr(raingym.games, "load", functools.cache(raingym.games.load))  # no rule is edited meanwhile
    monkeypatch.setattr(match_screens, "BEAT", 1)
    monkeypatch.setattr(agent_process, "BATCH_SECONDS", -1)


def run_wild(driver, events):
    """Return the screens that were drawn, and the modes that were played."""
    arcade, chance, drawn, played = driver.arcade, random.Random(4), set(), set()
    for _ in range(events):
        arcade.debouncer.advance(chance.choice((0, 0, 2)))  # hands that never rested would never leave a result
        post_something(chance, arcade)
        arcade.take_events()
        arcade.is_running = True  # whoever quits comes straight back
        if isinstance(arcade.screen, loading.Loading):
            arcade.screen.work.result()  # so that the run does not depend on the other thread's speed
        if type(arcade.screen) not in drawn or chance.random() < 0.02:
            arcade.draw()
            drawn.add(type(arcade.screen))
        if chance.random() < 0.1:
            if isinstance(arcade.screen, match_screens.Play):
                played.add(arcade.screen.series.mode.name)
            driver.wait(chance.choice((1, 1, 1, 2, 25)))
    return drawn, played


@pytest.mark.slow
def test_a_hundred_thousand_random_events_through_every_screen():
    raingym.register("Easy-v0", base="Flood-v0", puddles=3)
    agents = AGENTS._replace(offered=lambda env_id: ["greedy"] * 7)
    with Driver("Boomshine-v0", {"click_time": 5}, agents=agents) as driver:  # short levels bring banners within reach
        drawn, played = run_wild(driver, EVENTS)
    assert drawn == SCREENS
    assert played == {*MODES, "Easy-v0"}


def test_random_events_record_a_baseline_in_order(tmp_path, monkeypatch):
    monkeypatch.setitem(globals(), "OFTEN", [*OFTEN, pygame.K_r, pygame.K_y])  # it takes both to end an episode early
    with Driver("Flood-v0", tmp_path / "lab", 1000, command=launch.baseline) as driver:
        monkeypatch.setattr(driver.arcade, "open_menu", lambda: None)  # it would end the sitting
        drawn, _ = run_wild(driver, EVENTS // 10)
    assert drawn == MATCH_SCREENS
    seeds = [raingym.Replay.load(path).episode_seed for path in sorted((tmp_path / "lab").iterdir())]
    assert len(seeds) > 5
    assert seeds == list(raingym.TEST_SEEDS[: len(seeds)])
