"""No input may crash the arcade."""

import random

import pygame

from arcade_driver import Driver, post
from raingym.arcade import menu, screens, story
from raingym.arcade.modes import MODES

EVENTS = 100_000
SIZES = [(1, 1), (37, 200), (160, 160), (301, 160), (160, 999)]  # few, since each size draws its sprites anew
OFTEN = [pygame.K_LEFT, pygame.K_RIGHT, pygame.K_UP, pygame.K_DOWN, pygame.K_SPACE, pygame.K_p, pygame.K_TAB]
SELDOM = [pygame.K_RETURN, pygame.K_ESCAPE, *map(ord, "rmsnyt1234")]
ANY = [value for name, value in vars(pygame).items() if name.startswith("K_")]
WINDOW_EVENTS = [pygame.WINDOWFOCUSLOST, pygame.WINDOWFOCUSGAINED, pygame.WINDOWLEAVE, pygame.WINDOWMINIMIZED]
SCREENS = {
    *(menu.Menu, menu.QuitCard, menu.SettingsScreen, menu.Loading, story.Shop, story.NewStory),
    *(screens.Intro, screens.Ready, screens.Play, screens.Pause, screens.Banner, screens.Result),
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


def test_a_hundred_thousand_random_events_through_every_screen(monkeypatch):
    monkeypatch.setattr("os.fsync", lambda file: None)  # thousands of saves need not each wait for the disk
    chance, drawn, played = random.Random(4), set(), set()
    with Driver("Boomshine-v0", {"click_time": 5}) as driver:  # levels that end soon bring banners within reach
        arcade = driver.arcade
        for _ in range(EVENTS):
            post_something(chance, arcade)
            arcade.take_events()
            arcade.is_running = True  # whoever quits comes straight back
            if type(arcade.screen) not in drawn or chance.random() < 0.04:
                arcade.draw()
                drawn.add(type(arcade.screen))
            if chance.random() < 0.1:
                if isinstance(arcade.screen, menu.Loading):
                    arcade.screen.work.result()  # so that the run does not depend on the other thread's speed
                if isinstance(arcade.screen, screens.Play):
                    played.add(arcade.match.mode.name)
                driver.wait(chance.choice((1, 1, 1, 2, 25)))
    assert drawn == SCREENS
    assert played == set(MODES)
