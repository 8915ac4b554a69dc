import dataclasses

import raingym
from raingym import games


def test_a_game_whose_events_have_been_read_can_still_be_registered():
    game = dataclasses.replace(games.load("Flood-v0"), title="Mine")
    events = game.counters
    raingym.register("Mine-v0", game)
    assert games.load("Mine-v0").counters == events
